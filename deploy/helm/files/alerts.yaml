groups:
  - name: hilum
    rules:
      - alert: HilumHasNoWorker
        expr: absent(hilum_consumer_up{RELEASE,group='workers'} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker is taking images. Studies wait in the ledger, and none is lost.
      - alert: HilumHasNoOrchestrator
        expr: absent(hilum_consumer_up{RELEASE,group!='workers'} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No orchestrator is taking events, so the reading list is not being updated.
      - alert: HilumStudyIsStuck
        expr: max(hilum_pending_studies_oldest_seconds{RELEASE,lane='live'}) > 600
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A live study has had no result for ten minutes. Run hilum doctor.
      - alert: HilumHearsOfNoStudies
        expr: max by (bridge) (hilum_bridge_up{RELEASE}) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'The {{ $labels.bridge }} bridge is failing, so new studies do not reach the list. Run hilum doctor.'
      - alert: HilumIsSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(hilum_turnaround_seconds_bucket{RELEASE}[15m]))) > 60
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: One live study in twenty takes over a minute. Check the archive, or add workers.
      - alert: HilumImagesFail
        expr: >-
          sum(rate(hilum_worker_images_total{RELEASE,status='failed'}[30m]))
          / sum(rate(hilum_worker_images_total{RELEASE}[30m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of images fail. The monitoring page gives the reasons.
      - alert: HilumCannotDeliver
        expr: max by (channel) (hilum_outbox_results_oldest_seconds{RELEASE}) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Results are not reaching {{ $labels.channel }}. They are kept, and tried again.'
      - alert: HilumHasDeadLetters
        # increase() does not see a dead letter that came before a pod's first scrape.
        expr: >-
          count by (topic) (
          increase(hilum_messages_total{RELEASE,outcome='dead-letter'}[15m]) > 0
          or (hilum_messages_total{RELEASE,outcome='dead-letter'} > 0
          unless hilum_messages_total{RELEASE,outcome='dead-letter'} offset 15m))
        labels: { severity: warning }
        annotations:
          summary: 'Messages on {{ $labels.topic }} could not be read, and went to the dead-letter topic.'
      - alert: HilumStudiesAreOverdue
        expr: max(hilum_overdue_studies{RELEASE}) > 0
        for: 1h
        labels: { severity: info }
        annotations:
          summary: Unread studies have waited past the cap.
      - alert: HilumHasDrifted
        expr: max by (device) (hilum_drift_index{RELEASE}) > 0.25
        for: 6h
        labels: { severity: info }
        annotations:
          summary: "Results from {{ $labels.device }} differ from the pack's reference. Evaluate the pack, and calibrate it."
