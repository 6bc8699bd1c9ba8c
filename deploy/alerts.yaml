# A Prometheus rule file for the metrics of `fluxaudit run`. In a PrometheusRule, it is the spec.
groups:
  - name: fluxaudit
    rules:
      - alert: FluxauditNotRunning
        expr: time() - fluxaudit_last_run_timestamp_seconds > 26 * 3600 or absent(fluxaudit_last_run_timestamp_seconds)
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
        expr: time() - fluxaudit_last_complete_run_timestamp_seconds > 3 * 86400
        labels: {severity: warning}
        annotations:
          summary: No run has read every cluster for three days.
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
