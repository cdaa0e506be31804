#include "shell/sasl.h"

#include "common/secure/sasl.h"
#include "shell/value.h"

/* Kerberos's tokens are a few kilobytes. */
#define MAX_TOKEN_BYTES (1024 * 1024)
#define READ_BYTES 65536

/* A message of the negotiation is one of these bytes, a length and a token. */
typedef enum
{
  STATUS_START = 1,
  STATUS_OK,
  STATUS_BAD,
  STATUS_ERROR,
  STATUS_COMPLETE,
} Status;

typedef struct
{
  ThriftTransport parent;
  ThriftTransport *below;
  const HbrEndpoint *endpoint;
  HbrLayer *layer; /* NULL while closed */
  HbrBuffer unsent;
  HbrBuffer received;
  gsize consumed; /* of what was received */
} HbrSaslTransport;

typedef ThriftTransportClass HbrSaslTransportClass;

static GType hbr_sasl_transport_get_type (void);
G_DEFINE_TYPE (HbrSaslTransport, hbr_sasl_transport, THRIFT_TYPE_TRANSPORT)

static gboolean
send_bytes (HbrSaslTransport *self, const HbrBuffer *bytes, GError **error)
{
  return thrift_transport_write (self->below, bytes->data, (guint32)bytes->length, error)
         && thrift_transport_flush (self->below, error);
}

/* Appends @count bytes. Memory grows with what arrives, not with what the peer announces. */
static gboolean
receive_bytes (HbrSaslTransport *self, gsize count, HbrBuffer *bytes, GError **error)
{
  while (count > 0)
    {
      const guint32 wanted = (guint32)MIN (count, READ_BYTES);
      guint8 *room = hbr_buffer_reserve (bytes, wanted);
      const gint32 arrived = thrift_transport_read (self->below, room, wanted, error);

      if (arrived < 0)
        return FALSE;
      hbr_buffer_commit (bytes, room + arrived);
      count -= (gsize)arrived;
    }
  return TRUE;
}

static gboolean
send_message (HbrSaslTransport *self, Status status, HbrSlice token, GError **error)
{
  g_auto (HbrBuffer) message = { 0 };

  hbr_buffer_append (&message, hbr_slice (&(guint8){ (guint8)status }, 1));
  hbr_buffer_append_u32 (&message, (guint32)token.length);
  hbr_buffer_append (&message, token);
  return send_bytes (self, &message, error);
}

/* Replaces @token by that of the next message, which must have the status @expected. */
static gboolean
receive_message (HbrSaslTransport *self, Status expected, HbrBuffer *token, GError **error)
{
  g_auto (HbrBuffer) head = { 0 };
  g_autofree char *reason = NULL;

  token->length = 0;
  if (!receive_bytes (self, 1 + sizeof (guint32), &head, error))
    {
      g_prefix_error (error, "the gateway may not use SASL: ");
      return FALSE;
    }
  if (head.data[0] < STATUS_OK || head.data[0] > STATUS_COMPLETE
      || hbr_load_u32 (head.data + 1) > MAX_TOKEN_BYTES)
    return hbr_fail (error, "the gateway's answer is not SASL; does it need --tls?");
  if (!receive_bytes (self, hbr_load_u32 (head.data + 1), token, error))
    return FALSE;

  if (head.data[0] == expected)
    return TRUE;
  if (head.data[0] != STATUS_BAD && head.data[0] != STATUS_ERROR)
    return hbr_fail (error, "the gateway's SASL messages are out of order");
  reason = hbr_slice_escape (hbr_buffer_view (token));
  return hbr_fail (error, "the gateway refused: %s", reason);
}

static gboolean
negotiate (HbrSaslTransport *self, HbrSasl *sasl, GError **error)
{
  g_auto (HbrBuffer) token = { 0 };
  Status status = STATUS_OK;

  if (!send_message (self, STATUS_START, HBR_LITERAL ("GSSAPI"), error))
    return FALSE;
  while (status != STATUS_COMPLETE)
    {
      g_auto (HbrBuffer) answer = { 0 };

      if (!hbr_sasl_step (sasl, hbr_buffer_view (&token), &answer, error))
        return FALSE;
      status = hbr_sasl_get_level (sasl) != 0 ? STATUS_COMPLETE : STATUS_OK;
      if (!send_message (self, status, hbr_buffer_view (&answer), error)
          || !receive_message (self, status, &token, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
close_transport (ThriftTransport *transport, GError **error)
{
  HbrSaslTransport *self = (HbrSaslTransport *)transport;

  if (self->layer != NULL)
    self->layer->type->free (self->layer);
  self->layer = NULL;
  hbr_buffer_clear (&self->unsent);
  hbr_buffer_clear (&self->received);
  self->consumed = 0;
  return thrift_transport_close (self->below, error);
}

static gboolean
open_transport (ThriftTransport *transport, GError **error)
{
  HbrSaslTransport *self = (HbrSaslTransport *)transport;
  HbrSasl *sasl;

  close_transport (transport, NULL);
  if (!thrift_transport_open (self->below, error))
    return FALSE;

  sasl = hbr_sasl_new (hbr_gss_new_initiator (NULL, self->endpoint->principal),
                       self->endpoint->protection, "--qop");
  if (!negotiate (self, sasl, error))
    {
      g_prefix_error (error, "cannot log in to %s: ", self->endpoint->principal);
      hbr_sasl_free (sasl);
      close_transport (transport, NULL);
      return FALSE;
    }
  self->layer = hbr_sasl_into_layer (sasl, G_MAXINT32, "Thrift's limit");
  return TRUE;
}

static gboolean
is_open (ThriftTransport *transport)
{
  return thrift_transport_is_open (((HbrSaslTransport *)transport)->below);
}

static gboolean
receive_frame (HbrSaslTransport *self, GError **error)
{
  g_auto (HbrBuffer) frame = { 0 };

  self->received.length = self->consumed = 0;
  return receive_bytes (self, sizeof (guint32), &frame, error)
         && receive_bytes (self, hbr_load_u32 (frame.data), &frame, error)
         && self->layer->type->decode (self->layer, hbr_buffer_view (&frame), &self->received, NULL,
                                       error);
}

static gint32
read_some (ThriftTransport *transport, gpointer buffer, guint32 length, GError **error)
{
  HbrSaslTransport *self = (HbrSaslTransport *)transport;
  gsize count;

  while (self->consumed == self->received.length)
    if (!receive_frame (self, error))
      return -1;

  count = MIN (length, self->received.length - self->consumed);
  memcpy (buffer, self->received.data + self->consumed, count);
  self->consumed += count;
  return (gint32)count;
}

static gboolean
write_all (ThriftTransport *transport, gpointer buffer, guint32 length, GError **error)
{
  hbr_buffer_append (&((HbrSaslTransport *)transport)->unsent, hbr_slice (buffer, length));
  return TRUE;
}

static gboolean
flush (ThriftTransport *transport, GError **error)
{
  HbrSaslTransport *self = (HbrSaslTransport *)transport;
  g_auto (HbrBuffer) message = self->unsent;
  g_auto (HbrBuffer) frame = { 0 };

  self->unsent = (HbrBuffer){ 0 };
  return hbr_sasl_layer_write_frame (self->layer, hbr_buffer_view (&message), &frame, error)
         && send_bytes (self, &frame, error);
}

static void
finalize (GObject *object)
{
  close_transport (THRIFT_TRANSPORT (object), NULL);
  g_object_unref (((HbrSaslTransport *)object)->below);
  G_OBJECT_CLASS (hbr_sasl_transport_parent_class)->finalize (object);
}

static void
hbr_sasl_transport_class_init (HbrSaslTransportClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
  class->is_open = is_open;
  class->open = open_transport;
  class->close = close_transport;
  class->read = read_some;
  class->write = write_all;
  class->flush = flush;
  class->read_end = class->write_end = hbr_transport_end_message;
}

static void
hbr_sasl_transport_init (HbrSaslTransport *self)
{
}

ThriftTransport *
hbr_sasl_transport_new (ThriftTransport *below, const HbrEndpoint *endpoint)
{
  HbrSaslTransport *self = g_object_new (hbr_sasl_transport_get_type (), NULL);

  self->below = below;
  self->endpoint = endpoint;
  return &self->parent;
}
