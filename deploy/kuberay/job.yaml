# One run on a cluster of its own, which is removed at the end. Set the image and the run, then:
#
#     kubectl apply -f deploy/kuberay/volume.yaml -f deploy/kuberay/job.yaml
#
# It needs KubeRay 1.6 or later. Once the head's pod is gone, KubeRay makes a new cluster, which
# resumes the run from the volume. The pod of a dead machine can linger, though, and KubeRay 1.7
# fails the job for good after 300 s of silence. To outlast that, give the operator more patience:
#
#     kubectl set env deployment/kuberay-operator RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS=86400
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: ludogen-job
spec:
  # --cores sizes the run for the eight workers below, which start only once it asks for them.
  entrypoint: evolve-or-resume.sh /data/runs/checkers --game checkers --generations 1000 --cores 64
  # Only in this mode is a missing head a failure that counts towards backoffLimit at once.
  submissionMode: SidecarMode
  backoffLimit: 10
  shutdownAfterJobFinishes: true
  rayClusterSpec:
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
