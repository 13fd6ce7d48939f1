apiVersion: v1
kind: Service
metadata:
  name: stichtag
spec:
  selector:
    app.kubernetes.io/name: stichtag
  ports:
    - name: http
      port: 8080
      targetPort: http
