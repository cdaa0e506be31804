#include "idl/support.h"

#include <string.h>
#include <thrift/c_glib/thrift_struct.h>

G_GNUC_PRINTF (2, 3)
static gint32
refuse (GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error,
                     g_error_new_valist (THRIFT_PROTOCOL_ERROR, THRIFT_PROTOCOL_ERROR_INVALID_DATA,
                                         format, arguments));
  va_end (arguments);
  return -1;
}

/* FNV-1a */
guint
hbr_idl_bytes_hash (gconstpointer bytes)
{
  const GByteArray *array = bytes;
  guint32 hash = 2166136261U;

  for (guint i = 0; i < array->len; i++)
    hash = (hash ^ array->data[i]) * 16777619U;
  return hash;
}

gboolean
hbr_idl_bytes_equal (gconstpointer a, gconstpointer b)
{
  const GByteArray *left = a, *right = b;

  return left->len == right->len
         && (left->len == 0 || memcmp (left->data, right->data, left->len) == 0);
}

void
hbr_idl_finalize (GObject *object)
{
  /* Cached, because peeking at a class takes a global lock. */
  static GObjectClass *parent;

  if (g_once_init_enter (&parent))
    g_once_init_leave (&parent, g_type_class_ref (THRIFT_TYPE_STRUCT));
  parent->finalize (object);
}

static GObjectFinalizeFunc library_finalize;

static void
finalize_application_exception (GObject *object)
{
  library_finalize (object);
  hbr_idl_finalize (object);
}

ThriftApplicationException *
hbr_idl_new_application_exception (void)
{
  static GObjectClass *mended;

  if (g_once_init_enter (&mended))
    {
      GObjectClass *class = g_type_class_ref (THRIFT_TYPE_APPLICATION_EXCEPTION);

      library_finalize = class->finalize;
      class->finalize = finalize_application_exception;
      g_once_init_leave (&mended, class);
    }
  return g_object_new (THRIFT_TYPE_APPLICATION_EXCEPTION, NULL);
}

gint32
hbr_idl_read_binary (ThriftProtocol *protocol, GByteArray **value, GError **error)
{
  gpointer data = NULL;
  guint32 length = 0;
  gint32 consumed = thrift_protocol_read_binary (protocol, &data, &length, error);

  if (consumed < 0)
    return -1;
  if (length > G_MAXINT32)
    return refuse (error, "a string has a negative length");

  g_clear_pointer (value, g_byte_array_unref);
  *value = g_byte_array_new_take (data, length);
  return consumed;
}

gint32
hbr_idl_read_string (ThriftProtocol *protocol, char **value, GError **error)
{
  g_autoptr (GByteArray) bytes = NULL;
  gint32 consumed = hbr_idl_read_binary (protocol, &bytes, error);

  if (bytes == NULL)
    return -1;
  if (bytes->len > 0 && memchr (bytes->data, '\0', bytes->len) != NULL)
    return refuse (error, "a string field holds a NUL byte");

  g_free (*value);
  *value = g_strndup (bytes->len > 0 ? (const char *)bytes->data : "", bytes->len);
  return consumed;
}

gint32
hbr_idl_read_enum (ThriftProtocol *protocol, const char *name, guint32 members, gint32 *value,
                   GError **error)
{
  gint32 consumed = thrift_protocol_read_i32 (protocol, value, error);

  if (consumed >= 0 && (*value < 0 || *value > 31 || (members & (1U << *value)) == 0))
    return refuse (error, "%d is not a %s", *value, name);
  return consumed;
}

gboolean
hbr_idl_check_elements (guint32 size, ThriftType found, ThriftType expected, GError **error)
{
  /* The compact protocol gives no types for an empty map. */
  if (size == 0 || found == expected)
    return TRUE;

  refuse (error, "a container holds Thrift type %d where type %d belongs", found, expected);
  return FALSE;
}
