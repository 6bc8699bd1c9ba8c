# A Prometheus rule file for the metrics of `fluxaudit run`. In a PrometheusRule, it is the spec.
groups:
  - name: fluxaudit
    rules:
      - alert: FluxauditNotRunning
        # It looks back a week, so it fires for metrics that have vanished, and not for ones that were never set up.
        # The labels of the Pushgateway's pod are dropped. Without honor_labels, the pushed ones begin with exported_.
        expr: |
          time() - (
            max by (job, instance) (max_over_time(fluxaudit_last_run_timestamp_seconds{exported_instance=""}[7d]))
            or max by (exported_job, exported_instance) (max_over_time(fluxaudit_last_run_timestamp_seconds{exported_instance!=""}[7d]))
          ) > 26 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: fluxaudit has not run for more than a day.
      - alert: FluxauditRunFailed
        expr: fluxaudit_last_run_success == 0
        labels: {severity: warning}
        annotations:
          summary: The last run of fluxaudit archived no report.
      - alert: FluxauditNoCompleteRun
        expr: time() - (fluxaudit_last_complete_run_timestamp_seconds > 0) > 3 * 86400
        labels: {severity: warning}
        annotations:
          summary: No run has read every cluster for three days.
      - alert: FluxauditNeverComplete
        expr: fluxaudit_last_complete_run_timestamp_seconds == 0
        for: 3d
        labels: {severity: warning}
        annotations:
          summary: In its first three days, no run has read every cluster.
      - alert: FluxauditClusterNotRead
        expr: fluxaudit_cluster_complete == 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} was not read in full. The report names the gap."
      - alert: FluxauditErrors
        expr: sum by (cluster, rule) (fluxaudit_findings{severity="error"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} has {{ $value }} errors of {{ $labels.rule }}."
      - alert: FluxauditWaiverExpired
        expr: fluxaudit_waivers{status="expired"} > 0
        labels: {severity: info}
        annotations:
          summary: A waiver has expired, so its findings count again.
