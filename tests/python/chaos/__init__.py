"""Clients record what a gateway tells them while the cluster moves and fails; then it is judged."""
