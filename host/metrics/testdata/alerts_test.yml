# Two hosts, just under and just over each threshold.
rule_files:
  - ../alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="foretick",instance="sound"}'
        values: 1+0x15
      - series: 'foretick_players{instance="sound"}'
        values: 20+0x15
      - series: 'foretick_tick_duration_seconds_bucket{instance="sound",le="0.016"}'
        values: 0+995x15
      - series: 'foretick_tick_duration_seconds_bucket{instance="sound",le="0.033"}'
        values: 0+1000x15
      - series: 'foretick_tick_duration_seconds_bucket{instance="sound",le="+Inf"}'
        values: 0+1000x15
      - series: 'foretick_tick_lateness_seconds_bucket{instance="sound",le="0.033"}'
        values: 0+995x15
      - series: 'foretick_tick_lateness_seconds_bucket{instance="sound",le="0.066"}'
        values: 0+1000x15
      - series: 'foretick_tick_lateness_seconds_bucket{instance="sound",le="+Inf"}'
        values: 0+1000x15
      - series: 'foretick_snapshots_reported_total{instance="sound"}'
        values: 0+1000x15
      - series: 'foretick_snapshots_lost_total{instance="sound"}'
        values: 0+40x15
      - series: 'foretick_inputs_total{instance="sound"}'
        values: 0+1000x15
      - series: 'foretick_inputs_expired_total{instance="sound"}'
        values: 0+5x15
      - series: 'foretick_refusals_total{instance="sound"}'
        values: 0+30x15
      - series: 'foretick_rooms_crashed_total{instance="sound"}'
        values: 0+0x15
      - series: 'foretick_rooms_hung_total{instance="sound"}'
        values: 0+0x15
      - series: 'foretick_recordings_failed_total{instance="sound"}'
        values: 0+0x15
      - series: 'up{job="foretick",instance="faulty"}'
        values: 0+0x15
      - series: 'foretick_players{instance="faulty"}'
        values: 20+0x15
      - series: 'foretick_tick_duration_seconds_bucket{instance="faulty",le="0.016"}'
        values: 0+980x15
      - series: 'foretick_tick_duration_seconds_bucket{instance="faulty",le="0.033"}'
        values: 0+1000x15
      - series: 'foretick_tick_duration_seconds_bucket{instance="faulty",le="+Inf"}'
        values: 0+1000x15
      - series: 'foretick_tick_lateness_seconds_bucket{instance="faulty",le="0.033"}'
        values: 0+980x15
      - series: 'foretick_tick_lateness_seconds_bucket{instance="faulty",le="0.066"}'
        values: 0+1000x15
      - series: 'foretick_tick_lateness_seconds_bucket{instance="faulty",le="+Inf"}'
        values: 0+1000x15
      - series: 'foretick_snapshots_reported_total{instance="faulty"}'
        values: 0+1000x15
      - series: 'foretick_snapshots_lost_total{instance="faulty"}'
        values: 0+60x15
      - series: 'foretick_inputs_total{instance="faulty"}'
        values: 0+1000x15
      - series: 'foretick_inputs_expired_total{instance="faulty"}'
        values: 0+20x15
      - series: 'foretick_refusals_total{instance="faulty"}'
        values: 0+90x15
      - series: 'foretick_rooms_crashed_total{instance="faulty"}'
        values: 0+1x15
      - series: 'foretick_rooms_hung_total{instance="faulty"}'
        values: 0+1x15
      - series: 'foretick_recordings_failed_total{instance="faulty"}'
        values: 0+1x15
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - labels: '{instance="faulty"}'
            value: 9
