apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: foretick
spec:
  fleetName: foretick
  policy:
    type: Counter
    counter:
      key: rooms
      # Free rooms across the Fleet: enough for the matches that start while a new node boots.
      bufferSize: 100
      minCapacity: 100
      maxCapacity: 10000
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 10
