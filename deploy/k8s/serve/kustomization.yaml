# The web pages and the API. It needs an overlay, and the Secret keymill-serve.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - serve.yaml
components:
  - ../components/pod
