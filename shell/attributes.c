#include "shell/attributes.h"

/* In protobuf, the tag of a first field that is a string. */
#define EXPRESSION_TAG 0x0A

static void
add (GHashTable *attributes, const char *name, HbrSlice value)
{
  g_hash_table_insert (attributes, hbr_text_to_bytes (name), hbr_slice_to_array (value));
}

/* TDelete has no field for this, so every write sends HBase's message CellVisibility itself. */
static void
add_visibility (GHashTable *attributes, const HbrValue *expression)
{
  guint8 head[1 + HBR_MAX_VARINT_BYTES] = { EXPRESSION_TAG };
  const guint8 *end = hbr_store_varint (head + 1, expression->text->len);
  GByteArray *message = hbr_value_to_bytes (expression);

  g_hash_table_insert (attributes, hbr_text_to_bytes ("VISIBILITY"),
                       g_byte_array_prepend (message, head, (guint)(end - head)));
}

gboolean
hbr_add_attributes (GHashTable *attributes, const HbrValue *arguments)
{
  const HbrValue *given = hbr_value_find (arguments, "ATTRIBUTES");
  const HbrValue *ttl = hbr_value_find (arguments, "TTL");
  const HbrValue *visibility = hbr_value_find (arguments, "VISIBILITY");

  for (guint i = 0; given != NULL && i < given->items->len; i++)
    add (attributes, hbr_value_at (given, i)->key, hbr_value_slice (hbr_value_at (given, i)));
  if (ttl != NULL)
    {
      guint8 milliseconds[sizeof (guint64)];

      hbr_store_u64 (milliseconds, (guint64)ttl->number);
      add (attributes, "_ttl", hbr_slice (milliseconds, sizeof milliseconds));
    }
  if (visibility != NULL)
    add_visibility (attributes, visibility);
  if (hbr_value_find_number (arguments, "RAW", FALSE))
    add (attributes, "_raw_", HBR_LITERAL ("\xFF"));
  if (g_str_equal (hbr_value_find_text (arguments, "ISOLATION_LEVEL", ""), "READ_UNCOMMITTED"))
    add (attributes, "_isolationlevel_", HBR_LITERAL ("\x01"));
  return g_hash_table_size (attributes) > 0;
}
