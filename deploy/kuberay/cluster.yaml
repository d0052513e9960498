# A standing cluster, to drive from a laptop. Set the image, then:
#
#     kubectl apply -f deploy/kuberay/volume.yaml -f deploy/kuberay/cluster.yaml
#
# It needs KubeRay 1.6 or later, which keeps the token in the secret `ludogen`, and replaces a pod
# whose node drops out.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: ludogen
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
      include-dashboard: "true"
    template:
      spec:
        securityContext:
          fsGroup: 1000
        containers:
          - name: head
            image: &image registry.example.com/ludogen:0.1.0
            resources:
              requests: {cpu: "2", memory: 8Gi}
              limits: {cpu: "2", memory: 8Gi}
            ports:
              - {name: gcs-server, containerPort: 6379}
              - {name: dashboard, containerPort: 8265}
              - {name: client, containerPort: 10001}
            volumeMounts:
              - {name: runs, mountPath: /data}
        volumes:
          - name: runs
            persistentVolumeClaim:
              claimName: ludogen-runs
  workerGroupSpecs:
    - groupName: workers
      replicas: 1
      minReplicas: 0
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: *image
              resources:
                requests: {cpu: "8", memory: 8Gi}
                limits: {cpu: "8", memory: 8Gi}
    # A run with --device opencl asks for these. Raise maxReplicas to allow some.
    - groupName: gpu-workers
      replicas: 0
      minReplicas: 0
      maxReplicas: 0
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: *image
              resources:
                requests: {cpu: "8", memory: 8Gi}
                limits: {cpu: "8", memory: 8Gi, nvidia.com/gpu: "1"}
