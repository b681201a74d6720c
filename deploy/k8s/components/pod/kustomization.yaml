# What every pod that runs keymill's image has in common.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  # The image that scripts/image built and you pushed. Workers and Jobs must run the same one.
  - name: keymill
    newName: keymill
    newTag: dev
patches:
  - path: pod.yaml
    target:
      kind: Deployment|Job
