# Alert rules and a dashboard.
dist_pkgdata_DATA = monitoring/alerts.yml monitoring/dashboard.json
EXTRA_DIST += monitoring/alerts-test.yml
