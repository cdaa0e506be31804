/* Thrift's SASL negotiation. What follows it is an ordinary connection under one more layer. */
#include "server/transport/connection.h"

/* A helper thread's while the connection is busy. */
typedef struct HbrNegotiation
{
  HbrSasl *sasl;
  HbrBuffer answer;
  GError *error;
} HbrNegotiation;

void
hbr_negotiation_free (HbrNegotiation *negotiation)
{
  g_clear_pointer (&negotiation->sasl, hbr_sasl_free);
  hbr_buffer_clear (&negotiation->answer);
  g_clear_error (&negotiation->error);
  g_free (negotiation);
}

static void
send_message (HbrConnection *connection, HbrSaslStatus status, HbrSlice payload)
{
  hbr_sasl_message_write (&connection->exchange.reply, status, payload);
  hbr_connection_send (connection);
}

static void
take_step (gpointer data)
{
  HbrConnection *connection = data;
  HbrNegotiation *negotiation = connection->negotiation;

  if (hbr_sasl_step (negotiation->sasl, hbr_buffer_view (&connection->request),
                     &negotiation->answer, &negotiation->error)
      && hbr_sasl_get_level (negotiation->sasl) != 0)
    connection->user
        = hbr_gate_admit_sasl (connection->crowd->gate, negotiation->sasl, &negotiation->error);
}

static void
on_step_taken (HbrConnection *connection)
{
  HbrNegotiation *negotiation = connection->negotiation;

  if (negotiation->error != NULL)
    {
      hbr_connection_refuse (connection, HBR_REFUSAL_DENIED, "%s", negotiation->error->message);
      return;
    }

  gboolean complete = hbr_sasl_get_level (negotiation->sasl) != 0;
  send_message (connection, complete ? HBR_SASL_COMPLETE : HBR_SASL_OK,
                hbr_buffer_view (&negotiation->answer));
  hbr_buffer_clear (&negotiation->answer);
  if (!complete)
    return;
  hbr_stream_push_layer (connection->stream,
                         hbr_sasl_into_layer (g_steal_pointer (&negotiation->sasl),
                                              connection->framer.max_bytes,
                                              HBR_MAX_MESSAGE_SETTING));
  g_clear_pointer (&connection->negotiation, hbr_negotiation_free);
  connection->under_sasl = TRUE;
  connection->step = hbr_step_opening;
}

static void
start (HbrConnection *connection, HbrSlice mechanism)
{
  g_autofree char *name = hbr_slice_describe (mechanism);
  HbrNegotiation *negotiation = connection->negotiation = g_new0 (HbrNegotiation, 1);

  negotiation->sasl = hbr_gate_new_sasl (connection->crowd->gate);
  if (negotiation->sasl == NULL)
    hbr_connection_refuse (connection, HBR_REFUSAL_NO_SASL_HERE,
                           "the client speaks SASL, and this port does not: set "
                           "hbase.thrift.security.qop and a keytab for hbridge, or turn SASL off "
                           "in the client");
  else if (!g_str_equal (name, "GSSAPI"))
    hbr_connection_refuse (connection, HBR_REFUSAL_NEEDS_KERBEROS,
                           "this port requires the SASL mechanism GSSAPI, not %s", name);
}

gboolean
hbr_step_sasl (HbrConnection *connection)
{
  HbrSaslMessage message;
  gsize used;

  if (connection->refusal != NULL)
    {
      send_message (connection, HBR_SASL_BAD, hbr_slice_from_text (connection->refusal->message));
      connection->closing = TRUE;
      return TRUE;
    }

  HbrGuardStatus status
      = hbr_sasl_message_read (hbr_stream_peek (connection->stream), &message, &used);
  if (status == HBR_GUARD_NEEDS_MORE)
    return FALSE;
  if (status == HBR_GUARD_COMPLETE && connection->negotiation == NULL)
    start (connection, message.payload);
  else if (status == HBR_GUARD_COMPLETE
           && (message.status == HBR_SASL_OK || message.status == HBR_SASL_COMPLETE))
    {
      hbr_buffer_assign (&connection->request, message.payload);
      hbr_connection_offload (connection, take_step, on_step_taken);
    }
  else
    {
      hbr_connection_refuse (connection, HBR_REFUSAL_MALFORMED,
                             "the client broke off or garbled the SASL negotiation");
      return TRUE;
    }
  hbr_stream_consume (connection->stream, used);
  return TRUE;
}
