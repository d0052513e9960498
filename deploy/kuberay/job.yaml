# One run on a cluster of its own, which is removed at the end. Set the image and the run, then:
#
#     kubectl apply -f deploy/kuberay/volume.yaml -f deploy/kuberay/job.yaml
#
# If the head is lost, KubeRay makes a new cluster, which resumes the run from the volume.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: ludogen-job
spec:
  entrypoint: evolve-or-resume.sh /data/runs/checkers --game checkers --generations 1000
  backoffLimit: 10
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token
    enableInTreeAutoscaling: true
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
                  # For a GPU on each worker, add nvidia.com/gpu: 1
                  limits: {cpu: "8", memory: 8Gi}
