# Alert rules and a dashboard.
