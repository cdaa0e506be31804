/* A buffered Thrift transport over TCP or TLS. c_glib's own sockets know no IPv6 or timeouts, do
 * not check a certificate's host name, and spin when the peer closes. */
#pragma once

#include <thrift/c_glib/transport/thrift_transport.h>

typedef struct
{
  char *host;
  int port;
  int timeout_seconds;
  gboolean tls;
  char *ca_file; /* or NULL, for the system's authorities */
  char *certificate_file;
  char *key_file;
  char *principal;  /* the gateway's, or NULL for no Kerberos */
  guint protection; /* the HbrProtections to accept */
} HbrEndpoint;

/* Makes a closed transport, which can be opened again and again. @endpoint must outlive it. */
ThriftTransport *hbr_transport_new (const HbrEndpoint *endpoint);

/* A read_end or write_end that has nothing to do. c_glib has no default. */
gboolean hbr_transport_end_message (ThriftTransport *transport, GError **error);
