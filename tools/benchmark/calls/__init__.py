"""Times every call of the three APIs from one client, small and large, near and far."""
