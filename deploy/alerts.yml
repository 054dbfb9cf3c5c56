# Example Prometheus rules. They assume that the nodes are scraped as the job "minutebook"; see docs/operating.md.
groups:
  - name: minutebook
    rules:
      - alert: MinutebookNodeDown
        expr: up{job="minutebook"} == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped: it is down, or cannot reach its log to check the token."

      - alert: MinutebookRequestsFailing
        expr: >
          sum by (instance) (rate(minutebook_requests_total{status=~"5..", route!="readyz"}[5m]))
          / sum by (instance) (rate(minutebook_requests_total{route!~"healthz|readyz|metrics"}[5m])) > 0.05
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of requests. Run `minutebook doctor`."

      - alert: MinutebookAppendsSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(minutebook_append_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Appends on {{ $labels.instance }} are slow. Look at the disks and links of NATS."

      - alert: MinutebookRecallSlow
        expr: histogram_quantile(0.95, sum by (instance, le) (rate(minutebook_recall_seconds_bucket[5m]))) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Recall on {{ $labels.instance }} is slow. Add cores, or a node that keeps projections only."

      - alert: MinutebookDetectorLate
        expr: histogram_quantile(0.9, sum by (instance, le) (rate(minutebook_detector_seconds_bucket[15m]))) > 1.5
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Writers on {{ $labels.instance }} get receipts before the detector's verdict. It needs more CPU."

      - alert: MinutebookViewsBehind
        expr: minutebook_view_lag_events > 1000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The views of {{ $labels.book }} on {{ $labels.instance }} are {{ $value }} events behind."

      - alert: MinutebookLeasesFlapping
        expr: sum(increase(minutebook_lease_changes_total{change="lost"}[10m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Nodes keep losing leases. One of them pauses, is short of CPU, or has a poor link to NATS."

      # A book has series only while it is open, so this looks back over the times when it was not.
      - alert: MinutebookConflictsPilingUp
        expr: min by (book) (min_over_time(minutebook_open_conflicts[1d])) > 20
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.book }} has had {{ $value }} or more open conflicts all day. Run `minutebook review`."
