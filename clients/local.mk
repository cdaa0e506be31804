# Client packages for Python, Ruby and Go. `make clients` builds them afresh; plain `make` does not.

PIP = python3 -m pip
GEM = gem
clients_dir = clients/dist
assemble_client = $(MKDIR_P) $(clients_dir) && THRIFT=$(THRIFT) $(srcdir)/clients/assemble

.PHONY: clients clients-python clients-ruby clients-go clean-clients
clients: clients-python clients-ruby clients-go

clients-python:
	$(AM_V_GEN)rm -rf $(clients_dir)/python $(clients_dir)/hbridge-*.whl
	$(AM_V_at)$(assemble_client) python $(clients_dir)/python
	$(AM_V_at)cd $(clients_dir) && $(PIP) wheel --quiet --no-deps ./python && rm -r python

clients-ruby:
	$(AM_V_GEN)rm -rf $(clients_dir)/ruby $(clients_dir)/hbridge-*.gem
	$(AM_V_at)$(assemble_client) ruby $(clients_dir)/ruby
	$(AM_V_at)cd $(clients_dir)/ruby && $(GEM) build --silent hbridge.gemspec && mv *.gem ..
	$(AM_V_at)rm -r $(clients_dir)/ruby

clients-go:
	$(AM_V_GEN)rm -rf $(clients_dir)/hbridge-go
	$(AM_V_at)$(assemble_client) go $(clients_dir)/hbridge-go

clean-local: clean-clients
clean-clients:
	rm -rf clients/dist

EXTRA_DIST += clients/assemble clients/go clients/python clients/ruby
