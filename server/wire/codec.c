#include "server/wire/codec.h"

#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>
#include <thrift/c_glib/thrift_struct.h>

/* A ThriftTransport over whichever cursor and buffer the codec is lent. */
typedef struct
{
  ThriftTransport parent;
  HbrCursor *input;
  HbrBuffer *output;
} HbrLentTransport;

typedef ThriftTransportClass HbrLentTransportClass;

static GType hbr_lent_transport_get_type (void);

/* NOLINTNEXTLINE(performance-no-int-to-ptr): inside GLib's macro */
G_DEFINE_TYPE (HbrLentTransport, hbr_lent_transport, THRIFT_TYPE_TRANSPORT)

struct HbrCodec
{
  HbrLentTransport *transport;
  ThriftProtocol *binary;
  ThriftCompactProtocol *compact;
};

static gint32
read_bytes (ThriftTransport *transport, gpointer bytes, guint32 length, GError **error)
{
  HbrCursor *input = ((HbrLentTransport *)transport)->input;

  if (!hbr_cursor_has (input, length))
    {
      g_set_error_literal (error, HBR_WIRE_ERROR, HBR_WIRE_ERROR_PROTOCOL,
                           "the message ends early");
      return -1;
    }
  hbr_store_slice (bytes, hbr_slice (input->at, length));
  input->at += length;
  return (gint32)length;
}

static gboolean
write_bytes (ThriftTransport *transport, gpointer bytes, guint32 length, GError **error)
{
  hbr_buffer_append (((HbrLentTransport *)transport)->output, hbr_slice (bytes, length));
  return TRUE;
}

/* The guard has checked every size, against our limit rather than c_glib's. */
static gboolean
allow_any_size (ThriftTransport *transport, glong size, GError **error)
{
  return TRUE;
}

static void
hbr_lent_transport_class_init (HbrLentTransportClass *class)
{
  class->read = class->read_all = read_bytes;
  class->write = write_bytes;
  class->checkReadBytesAvailable = allow_any_size;
}

static void
hbr_lent_transport_init (HbrLentTransport *transport)
{
}

HbrCodec *
hbr_codec_new (void)
{
  HbrCodec *codec = g_new (HbrCodec, 1);

  codec->transport = g_object_new (hbr_lent_transport_get_type (), NULL);
  codec->binary = g_object_new (THRIFT_TYPE_BINARY_PROTOCOL, "transport", codec->transport, NULL);
  codec->compact = g_object_new (THRIFT_TYPE_COMPACT_PROTOCOL, "transport", codec->transport, NULL);
  return codec;
}

void
hbr_codec_free (HbrCodec *codec)
{
  g_object_unref (codec->binary);
  g_object_unref (codec->compact);
  g_object_unref (codec->transport);
  g_free (codec);
}

static ThriftProtocol *
get_protocol (const HbrCodec *codec, gboolean compact)
{
  return compact ? &codec->compact->parent : codec->binary;
}

gpointer
hbr_codec_read (HbrCodec *codec, HbrCursor *cursor, GType type, GError **error)
{
  g_autoptr (GObject) object = g_object_new (type, NULL);
  g_autoptr (GError) fault = NULL;

  codec->transport->input = cursor;
  if (thrift_struct_read ((ThriftStruct *)object, get_protocol (codec, cursor->compact), &fault)
      >= 0)
    return g_steal_pointer (&object);

  /* The compact protocol would carry the structs that it was inside into the next call. */
  g_queue_clear (&codec->compact->_last_field);
  codec->compact->_has_bool_value = FALSE;
  g_set_error_literal (error, HBR_WIRE_ERROR, HBR_WIRE_ERROR_PROTOCOL,
                       fault != NULL ? fault->message : "the arguments cannot be read");
  return NULL;
}

void
hbr_codec_write (HbrCodec *codec, HbrWriter *writer, gpointer object)
{
  g_autoptr (GError) error = NULL;

  codec->transport->output = writer->buffer;
  thrift_struct_write (object, get_protocol (codec, writer->compact), &error);
  g_assert_no_error (error);
}
