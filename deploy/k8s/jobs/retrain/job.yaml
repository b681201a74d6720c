# The same corpus with another template. Annotation and columns are reused.
apiVersion: batch/v1
kind: Job
metadata:
  name: keymill-retrain
spec:
  template:
    spec:
      containers:
        - name: keymill
          args:
            - train
            - --recipe=scienceie
            - --model=mine
            - --template=/etc/keymill/template/new.template
            - --max-failures=5
            - $(PAPERS)/train/
          resources:
            requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 256Mi}
            limits: {memory: 4Gi}
          volumeMounts:
            - name: template
              mountPath: /etc/keymill/template
              readOnly: true
      volumes:
        - name: template
          configMap:
            name: keymill-template
