# The runs outlive every cluster here. The volume needs file locks, and one head at a time.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ludogen-runs
spec:
  accessModes: [ReadWriteOncePod]
  resources:
    requests:
      storage: 50Gi
