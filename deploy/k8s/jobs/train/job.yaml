apiVersion: batch/v1
kind: Job
metadata:
  name: keymill-train
spec:
  template:
    spec:
      containers:
        - name: keymill
          args:
            - train
            - --recipe=scienceie
            - --model=mine
            - --max-failures=5
            - $(PAPERS)/train/
          # The optimiser's vectors are here, for all of a recipe's CRFs at once if they fit.
          resources:
            requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 256Mi}
            limits: {memory: 4Gi}
