/* Thrift messages straight on the stream, framed or not. */
#include "server/transport/connection.h"

static void
begin_reply (HbrConnection *connection)
{
  if (connection->framer.framed)
    hbr_buffer_append_u32 (&connection->exchange.reply, 0);
  connection->reply_offset = connection->exchange.reply.length;
}

static void
send_reply (HbrConnection *connection)
{
  HbrBuffer *reply = &connection->exchange.reply;
  gsize length = reply->length - connection->reply_offset;

  if (length == 0) /* a one-way call */
    reply->length = 0;
  else if (connection->framer.framed)
    hbr_store_u32 (reply->data, (guint32)length);
  hbr_connection_send (connection);
}

static gboolean
send_refusal (HbrConnection *connection, HbrSlice input)
{
  gsize prefix = connection->framer.framed ? 4 : 0;
  HbrMessage message;

  if (input.length <= prefix)
    return FALSE;
  input = hbr_slice_skip (input, prefix);

  HbrGuardStatus status = hbr_read_message_header (input, &message);
  if (status == HBR_GUARD_COMPLETE)
    {
      begin_reply (connection);
      hbr_exchange_write_refusal (&connection->exchange.reply, input, &message,
                                  connection->refusal);
      send_reply (connection);
    }
  connection->closing = status != HBR_GUARD_NEEDS_MORE;
  return connection->closing;
}

gboolean
hbr_step_socket (HbrConnection *connection)
{
  HbrExchange *exchange = &connection->exchange;
  HbrSlice input = hbr_stream_peek (connection->stream);
  g_autoptr (GError) error = NULL;
  gsize used;

  if (connection->refusal != NULL)
    return send_refusal (connection, input);

  HbrGuardStatus status
      = hbr_framer_read (&connection->framer, input, &exchange->message, &used, &error);
  if (status == HBR_GUARD_NEEDS_MORE)
    return FALSE;
  if (status == HBR_GUARD_BROKEN)
    hbr_connection_refuse (connection, HBR_REFUSAL_MALFORMED, "%s", error->message);
  else if (exchange->message.length == 0)
    hbr_stream_consume (connection->stream, used);
  else
    {
      input = hbr_stream_take (connection->stream, used, &connection->request);
      exchange->request = hbr_slice_skip (input, used - exchange->message.length);
      exchange->user = connection->user;
      begin_reply (connection);
      hbr_connection_serve (connection, send_reply);
    }
  return TRUE;
}
