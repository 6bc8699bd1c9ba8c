# Run by `promtool test rules`.
rule_files: [alerts.yaml]
evaluation_interval: 5m
tests:
  - name: no metrics were set up
    interval: 5m
    input_series: []
    alert_rule_test:
      - eval_time: 2d
        alertname: FluxauditNotRunning
        exp_alerts: []
  - name: one instance stops, and its metrics vanish
    interval: 5m
    input_series:
      - {series: 'fluxaudit_last_run_timestamp_seconds{instance="a"}', values: '1x12'}
      - {series: 'fluxaudit_last_run_timestamp_seconds{instance="b"}', values: '0+300x600'}
    alert_rule_test:
      - eval_time: 25h
        alertname: FluxauditNotRunning
        exp_alerts: []
      - eval_time: 27h
        alertname: FluxauditNotRunning
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "fluxaudit has not run for more than a day."}
  - name: the Pushgateway's pod is replaced, and comes back empty until the next run
    interval: 1h
    input_series:
      - {series: 'fluxaudit_last_run_timestamp_seconds{job="fluxaudit",instance="a",pod="old"}', values: '1x10'}
      - {series: 'fluxaudit_last_run_timestamp_seconds{job="fluxaudit",instance="a",pod="new"}', values: '_x24 86400x48'}
      - {series: 'fluxaudit_last_run_timestamp_seconds{exported_job="fluxaudit",exported_instance="b",instance="old:9091"}', values: '1x10'}
      - {series: 'fluxaudit_last_run_timestamp_seconds{exported_job="fluxaudit",exported_instance="b",instance="new:9091"}', values: '_x24 86400x48'}
    alert_rule_test:
      - eval_time: 20h
        alertname: FluxauditNotRunning
        exp_alerts: []
      - eval_time: 49h
        alertname: FluxauditNotRunning
        exp_alerts: []
      - eval_time: 51h
        alertname: FluxauditNotRunning
        exp_alerts:
          - exp_labels: {severity: warning, job: fluxaudit, instance: a}
            exp_annotations: {summary: "fluxaudit has not run for more than a day."}
          - exp_labels: {severity: warning, exported_job: fluxaudit, exported_instance: b}
            exp_annotations: {summary: "fluxaudit has not run for more than a day."}
  - name: no run was ever complete
    interval: 5m
    input_series:
      - {series: 'fluxaudit_last_complete_run_timestamp_seconds', values: '0x1200'}
    alert_rule_test:
      - eval_time: 1d
        alertname: FluxauditNeverComplete
        exp_alerts: []
      - eval_time: 4d
        alertname: FluxauditNoCompleteRun
        exp_alerts: []
      - eval_time: 4d
        alertname: FluxauditNeverComplete
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "In its first three days, no run has read every cluster."}
  - name: runs stop being complete
    interval: 5m
    input_series:
      - {series: 'fluxaudit_last_complete_run_timestamp_seconds', values: '3600x1200'}
    alert_rule_test:
      - eval_time: 3d
        alertname: FluxauditNoCompleteRun
        exp_alerts: []
      - eval_time: 4d
        alertname: FluxauditNoCompleteRun
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No run has read every cluster for three days."}
  - name: a bad night
    interval: 5m
    input_series:
      - {series: 'fluxaudit_last_run_success', values: '1 0'}
      - {series: 'fluxaudit_cluster_complete{cluster="prod"}', values: '1 0'}
      - {series: 'fluxaudit_findings{cluster="prod",rule="object-missing",severity="error"}', values: '0 2'}
      - {series: 'fluxaudit_waivers{status="expired"}', values: '0 1'}
    alert_rule_test:
      - eval_time: 0m
        alertname: FluxauditRunFailed
        exp_alerts: []
      - eval_time: 5m
        alertname: FluxauditRunFailed
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The last run of fluxaudit archived no report."}
      - eval_time: 5m
        alertname: FluxauditClusterNotRead
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod}
            exp_annotations: {summary: "prod was not read in full. The report names the gap."}
      - eval_time: 5m
        alertname: FluxauditErrors
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod, rule: object-missing}
            exp_annotations: {summary: "prod has 2 errors of object-missing."}
      - eval_time: 5m
        alertname: FluxauditWaiverExpired
        exp_alerts:
          - exp_labels: {severity: info, status: expired}
            exp_annotations: {summary: "A waiver has expired, so its findings count again."}
