apiVersion: batch/v1
kind: Job
metadata:
  name: keymill-extract
spec:
  template:
    spec:
      containers:
        - name: keymill
          args:
            - extract
            - --model=mine
            - --max-failures=5
            - --out=$(RESULTS)/archive/
            - $(PAPERS)/archive/
          resources:
            requests: {cpu: "1", memory: 2Gi, ephemeral-storage: 1Gi}
            limits: {memory: 2Gi}
