# What every Job has in common.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../pod
patches:
  - path: job.yaml
    target:
      kind: Job
