/* Recognises a connection's transport, and holds it to what the port requires. */
#include "common/secure/tls-layer.h"
#include "server/transport/connection.h"

/* A record that says: fatal, handshake_failure. */
#define TLS_ALERT "\x15\x03\x03\x00\x02\x02\x28"

static void
open_tls (HbrConnection *connection)
{
  HbrLayer *tls = hbr_gate_new_tls_layer (connection->crowd->gate);

  if (tls != NULL)
    {
      hbr_connection_start_tls (connection, tls);
      return;
    }
  hbr_connection_log (connection, HBR_REFUSAL_NO_TLS_HERE,
                      "it speaks TLS, and this port does not: start hbridge with --tls-cert and "
                      "--tls-key, or turn TLS off in the client");
  hbr_buffer_append (&connection->exchange.reply, HBR_LITERAL (TLS_ALERT));
  hbr_connection_send (connection);
  connection->closing = TRUE;
}

static void
check_tls (HbrConnection *connection)
{
  const HbrGate *gate = connection->crowd->gate;

  if (gate->tls != NULL && connection->tls == NULL)
    hbr_connection_refuse (connection, HBR_REFUSAL_NEEDS_TLS,
                           "this port requires TLS: turn it on in the client");
  else if (gate->tls_options.trusted.path != NULL && !gate->needs_kerberos)
    {
      g_autofree char *name = hbr_tls_layer_get_peer_name (connection->tls);

      connection->user = hbr_intern_user (name);
      if (connection->user == NULL)
        hbr_connection_refuse (connection, HBR_REFUSAL_DENIED,
                               "the client's certificate needs one common name (CN): its user");
    }
}

gboolean
hbr_step_opening (HbrConnection *connection)
{
  HbrForm form = hbr_sniff (hbr_stream_peek (connection->stream));
  gboolean is_socket = form == HBR_FORM_UNFRAMED || form == HBR_FORM_FRAMED;

  if (form == HBR_FORM_UNDECIDED)
    return FALSE;
  if (form == HBR_FORM_TLS && connection->tls == NULL && !connection->under_sasl)
    {
      open_tls (connection);
      return TRUE;
    }
  if (!is_socket && (connection->under_sasl || form == HBR_FORM_TLS || form == HBR_FORM_FOREIGN))
    {
      hbr_connection_log (connection, HBR_REFUSAL_MALFORMED,
                          "it speaks neither Thrift's binary nor its compact protocol");
      connection->closing = TRUE;
      return TRUE;
    }

  check_tls (connection);
  if (is_socket && connection->crowd->gate->needs_kerberos && !connection->under_sasl)
    hbr_connection_refuse (connection, HBR_REFUSAL_NEEDS_KERBEROS,
                           "this port requires Kerberos: use SASL GSSAPI, or HTTP with SPNEGO");
  connection->framer.framed = form == HBR_FORM_FRAMED;
  connection->step = is_socket               ? hbr_step_socket
                     : form == HBR_FORM_HTTP ? hbr_step_http
                                             : hbr_step_sasl;
  return TRUE;
}
