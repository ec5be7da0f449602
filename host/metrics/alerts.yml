# Alerts for Prometheus, for hosts that it scrapes as the job "foretick".
# The thresholds suit 30 ticks a second.
groups:
  - name: foretick
    rules:
      - alert: ForetickDown
        expr: up{job="foretick"} == 0
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: ForetickTicksSlow
        expr: histogram_quantile(0.99, rate(foretick_tick_duration_seconds_bucket[5m])) > 0.016
        for: 5m
        annotations:
          summary: "Over 1% of the ticks on {{ $labels.instance }} take half of their time or more."

      - alert: ForetickTicksLate
        expr: histogram_quantile(0.99, rate(foretick_tick_lateness_seconds_bucket[5m])) > 0.033
        for: 5m
        annotations:
          summary: "Over 1% of the ticks on {{ $labels.instance }} begin a whole tick late."

      - alert: ForetickSnapshotsLost
        expr: rate(foretick_snapshots_lost_total[5m]) / rate(foretick_snapshots_reported_total[5m]) > 0.05 and foretick_players >= 10
        for: 5m
        annotations:
          summary: "The players of {{ $labels.instance }} lose {{ $value | humanizePercentage }} of their snapshots."

      - alert: ForetickInputsExpired
        expr: rate(foretick_inputs_expired_total[5m]) / rate(foretick_inputs_total[5m]) > 0.01 and foretick_players >= 10
        for: 5m
        annotations:
          summary: "{{ $value | humanizePercentage }} of the inputs on {{ $labels.instance }} never run."

      - alert: ForetickRefusing
        expr: rate(foretick_refusals_total[5m]) > 1
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} refuses more than one client a second as {{ $labels.cause }}."

      - alert: ForetickRoomCrashed
        expr: increase(foretick_rooms_crashed_total[10m]) > 0
        annotations:
          summary: "A room crashed on {{ $labels.instance }}. Its log has the stack."

      - alert: ForetickRoomHung
        expr: increase(foretick_rooms_hung_total[10m]) > 0
        annotations:
          summary: "A room hung on {{ $labels.instance }}, and may hold a core until the process ends."

      - alert: ForetickRecordingFailed
        expr: increase(foretick_recordings_failed_total[10m]) > 0
        annotations:
          summary: "A recording failed on {{ $labels.instance }}. Check its disk."
