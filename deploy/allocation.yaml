# Takes a place for one match: kubectl create -f deploy/allocation.yaml -o json
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  # A server that is in use comes first, so that idle ones can be scaled away.
  selectors:
    - gameServerState: Allocated
      matchLabels: {agones.dev/fleet: foretick, foretick/retiring: "false"}
      counters: {rooms: {minAvailable: 1}}
      lists: {expected: {minAvailable: 1}}
    - gameServerState: Ready
      matchLabels: {agones.dev/fleet: foretick, foretick/retiring: "false"}
      counters: {rooms: {minAvailable: 1}}
      lists: {expected: {minAvailable: 1}}
  priorities:
    - {type: Counter, key: rooms, order: Ascending}
  counters:
    rooms: {action: Increment, amount: 1}
  lists:
    # The room's name, new for each match. It keeps the place until the players arrive.
    expected: {addValues: [match-1]}
