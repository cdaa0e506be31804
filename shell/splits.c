#include "shell/splits.h"

#include "shell/pasted.h"

#define BYTE_ORDER_MARK "\uFEFF"

/* The key ranges that HBase's RegionSplitter divides: eight hex digits, eight decimal digits, and
 * eight bytes. */
#define LAST_HEX_KEY G_MAXUINT32
#define LAST_DECIMAL_KEY 99999999
#define LAST_UNIFORM_KEY G_MAXUINT64

/* Returns: (@last + 1) / @regions, where the sum may not fit. */
static guint64
region_width (guint64 last, guint64 regions)
{
  return last / regions + (last % regions == regions - 1 ? 1 : 0);
}

static GByteArray *
make_even_key (const char *algorithm, guint64 index, guint64 regions)
{
  guint8 bytes[sizeof (guint64)];
  g_autofree char *digits = NULL;

  if (g_str_equal (algorithm, "UniformSplit"))
    {
      hbr_store_u64 (bytes, index * region_width (LAST_UNIFORM_KEY, regions));
      return hbr_slice_to_array (hbr_slice (bytes, sizeof bytes));
    }
  if (g_str_equal (algorithm, "HexStringSplit"))
    digits = g_strdup_printf ("%08" G_GINT64_MODIFIER "x",
                              index * region_width (LAST_HEX_KEY, regions));
  else
    digits = g_strdup_printf ("%08" G_GUINT64_FORMAT,
                              index * region_width (LAST_DECIMAL_KEY, regions));
  return hbr_text_to_bytes (digits);
}

static gboolean
read_keys (const char *path, GPtrArray *keys, GError **error)
{
  g_autoptr (GError) unreadable = NULL;
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;
  gsize length;

  if (!g_file_get_contents (path, &text, &length, &unreadable))
    return hbr_fail (error, "SPLITS_FILE: %s", unreadable->message);
  if (!g_utf8_validate_len (text, length, NULL))
    return hbr_fail (
        error, "%s is not UTF-8 text; save it as UTF-8, and write other bytes as \\xNN", path);

  lines = g_strsplit_set (
      text + (g_str_has_prefix (text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0), "\r\n", -1);
  for (char **line = lines; *line != NULL; line++)
    {
      g_autoptr (GString) key = g_string_new (g_strstrip (*line));

      hbr_decode_hex_escapes (key);
      if (key->len > 0)
        g_ptr_array_add (keys, hbr_slice_to_array (hbr_slice (key->str, key->len)));
    }
  return keys->len > 0 || hbr_fail (error, "%s holds no keys", path);
}

GPtrArray *
hbr_make_split_keys (const HbrValue *arguments, GError **error)
{
  const HbrValue *listed = hbr_value_find (arguments, "SPLITS");
  const char *path = hbr_value_find_text (arguments, "SPLITS_FILE", NULL);
  const char *algorithm = hbr_value_find_text (arguments, "SPLITALGO", NULL);
  const guint64 regions = (guint64)hbr_value_find_number (arguments, "NUMREGIONS", 1);
  g_autoptr (GPtrArray) keys = g_ptr_array_new_with_free_func ((GDestroyNotify)g_byte_array_unref);

  for (guint i = 0; listed != NULL && i < listed->items->len; i++)
    g_ptr_array_add (keys, hbr_value_to_bytes (hbr_value_at (listed, i)));
  for (guint64 i = 1; i < regions; i++)
    g_ptr_array_add (keys, make_even_key (algorithm, i, regions));
  if (path != NULL && !read_keys (path, keys, error))
    return NULL;
  return g_steal_pointer (&keys);
}
