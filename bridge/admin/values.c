#include "bridge/admin/values.h"

#include "bridge/base/error.h"

/* Indexed by HBase's number for each choice; "" fills a gap. */
static const char *const booleans[] = { "false", "true", NULL };
static const char *const bloom_filters[]
    = { "NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH", NULL };
static const char *const compressions[]
    = { "LZO", "GZ", "NONE", "SNAPPY", "LZ4", "BZIP2", "ZSTD", "LZMA", "BROTLI", NULL };
static const char *const data_encodings[]
    = { "NONE", "", "PREFIX", "DIFF", "FAST_DIFF", "", "", "ROW_INDEX_V1", NULL };
static const char *const index_encodings[] = { "NONE", "PREFIX_TREE", NULL };
static const char *const keep_deleted[] = { "FALSE", "TRUE", "TTL", NULL };
static const char *const durabilities[]
    = { "USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "FSYNC_WAL", NULL };

typedef struct
{
  const char *name;
  const char *initial;
  const char *const *choices; /* NULL for a number */
  gint64 min;
  gint64 max;
  gboolean always_stored;
  gboolean exact_case; /* any other would be stored, and then keep the regions from opening */
} Key;

#define NUMBER(low, high) .min = (low), .max = (high)

static const Key keys[HBR_N_SCHEMA_KEYS] = {
  [HBR_SCHEMA_BLOCK_CACHE] = { "BLOCKCACHE", "true", booleans, .always_stored = TRUE },
  [HBR_SCHEMA_BLOCK_SIZE] = { "BLOCKSIZE", "65536", NUMBER (1, G_MAXINT32), .always_stored = TRUE },
  [HBR_SCHEMA_BLOOM_FILTER] = { "BLOOMFILTER", "ROW", bloom_filters, .always_stored = TRUE },
  [HBR_SCHEMA_CACHE_BLOOMS_ON_WRITE] = { "CACHE_BLOOMS_ON_WRITE", "false", .choices = booleans },
  [HBR_SCHEMA_CACHE_DATA_ON_WRITE] = { "CACHE_DATA_ON_WRITE", "false", .choices = booleans },
  [HBR_SCHEMA_CACHE_INDEX_ON_WRITE] = { "CACHE_INDEX_ON_WRITE", "false", .choices = booleans },
  [HBR_SCHEMA_COMPRESSION] = { "COMPRESSION", "NONE", compressions, .always_stored = TRUE },
  [HBR_SCHEMA_COMPRESS_TAGS] = { "COMPRESS_TAGS", "true", .choices = booleans },
  [HBR_SCHEMA_DATA_BLOCK_ENCODING]
  = { "DATA_BLOCK_ENCODING", "NONE", data_encodings, .always_stored = TRUE },
  [HBR_SCHEMA_DFS_REPLICATION] = { "DFS_REPLICATION", "0", NUMBER (0, G_MAXINT16) },
  [HBR_SCHEMA_EVICT_BLOCKS_ON_CLOSE] = { "EVICT_BLOCKS_ON_CLOSE", "false", .choices = booleans },
  [HBR_SCHEMA_INDEX_BLOCK_ENCODING]
  = { "INDEX_BLOCK_ENCODING", "NONE", index_encodings, .always_stored = TRUE },
  [HBR_SCHEMA_IN_MEMORY] = { "IN_MEMORY", "false", booleans, .always_stored = TRUE },
  [HBR_SCHEMA_KEEP_DELETED_CELLS]
  = { "KEEP_DELETED_CELLS", "FALSE", keep_deleted, .always_stored = TRUE },
  [HBR_SCHEMA_MAX_VERSIONS] = { "VERSIONS", "1", NUMBER (1, G_MAXINT32), .always_stored = TRUE },
  [HBR_SCHEMA_MIN_VERSIONS]
  = { "MIN_VERSIONS", "0", NUMBER (0, G_MAXINT32), .always_stored = TRUE },
  [HBR_SCHEMA_REPLICATION_SCOPE]
  = { "REPLICATION_SCOPE", "0", NUMBER (0, G_MAXINT32), .always_stored = TRUE },
  [HBR_SCHEMA_TIME_TO_LIVE]
  = { "TTL", "2147483647", NUMBER (G_MININT32, G_MAXINT32), .always_stored = TRUE },
  [HBR_SCHEMA_DURABILITY] = { "DURABILITY", "USE_DEFAULT", durabilities, .exact_case = TRUE },
  [HBR_SCHEMA_IS_META] = { "IS_META", "false", booleans, .always_stored = TRUE },
};

/* Attributes that are passed on as text. The master stores a value of these that it cannot read,
 * and the table's regions then never open. */
static const struct
{
  HbrSchemaScope scope;
  Key key;
} checked_attributes[] = {
  { HBR_SCHEMA_OF_FAMILY, { "MOB_THRESHOLD", NUMBER (G_MININT64, G_MAXINT64) } },
  { HBR_SCHEMA_OF_TABLE, { "PRIORITY", NUMBER (G_MININT32, G_MAXINT32) } },
};

static gboolean
is_in_scope (HbrSchemaKey key, HbrSchemaScope scope)
{
  return (key >= HBR_SCHEMA_DURABILITY) == (scope == HBR_SCHEMA_OF_TABLE);
}

static gboolean
parse (const Key *key, const char *text, gint64 *value)
{
  if (key->choices == NULL)
    return g_ascii_string_to_signed (text, 10, key->min, key->max, value, NULL);

  for (*value = 0; *text != '\0' && key->choices[*value] != NULL; ++*value)
    if ((key->exact_case ? strcmp : g_ascii_strcasecmp) (key->choices[*value], text) == 0)
      return TRUE;

  /* To HBase, whatever is not "true" is false. */
  *value = FALSE;
  return key->choices == booleans;
}

static char *
describe_allowed (const Key *key)
{
  if (key->choices == NULL)
    return g_strdup_printf ("a number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, key->min,
                            key->max);

  GString *text = g_string_new ("one of");
  for (const char *const *choice = key->choices; *choice != NULL; choice++)
    if (**choice != '\0')
      g_string_append_printf (text, "%s %s", choice == key->choices ? "" : ",", *choice);
  return g_string_free (text, FALSE);
}

static gboolean
read_value (const Key *key, HbrSlice text, gint64 *value, GError **error)
{
  g_autofree char *shown = hbr_slice_describe (text);

  if (parse (key, shown, value))
    return TRUE;

  g_autofree char *allowed = describe_allowed (key);
  return hbr_error_set_invalid (error, "%s is '%s', but must be %s", key->name, shown, allowed);
}

gboolean
hbr_schema_set_text (HbrSchemaValues *values, HbrSchemaKey key, HbrSlice text, GError **error)
{
  gint64 value;

  if (!read_value (&keys[key], text, &value, error))
    return FALSE;
  hbr_schema_set (values, key, (gint32)value);
  return TRUE;
}

static HbrSlice
find_attribute (HbrAttributes attributes, const char *name)
{
  for (gsize i = 0; i < attributes.count; i++)
    if (hbr_slice_equal (attributes.items[i].name, hbr_slice_from_text (name)))
      return attributes.items[i].value;
  return HBR_NO_SLICE;
}

char *
hbr_schema_get_text (const HbrSchemaValues *values, HbrSchemaKey key)
{
  const char *const *choices = keys[key].choices;
  HbrOptionalInt typed = values->typed[key];

  if (!typed.is_set)
    {
      HbrSlice stored = find_attribute (values->attributes, keys[key].name);

      return stored.length > 0 ? hbr_slice_escape (stored) : g_strdup (keys[key].initial);
    }
  if (choices != NULL && (guint)typed.value < g_strv_length ((char **)choices))
    return g_strdup (choices[typed.value]);
  return g_strdup_printf ("%d", typed.value);
}

gboolean
hbr_schema_is_true (const HbrSchemaValues *values, const char *name)
{
  g_autofree char *text = hbr_slice_to_text (find_attribute (values->attributes, name));

  return g_ascii_strcasecmp (text, "true") == 0;
}

static gboolean
is_overridden (const HbrSchemaValues *values, HbrSlice name)
{
  for (HbrSchemaKey key = 0; key < HBR_N_SCHEMA_KEYS; key++)
    if (values->typed[key].is_set && hbr_slice_equal (name, hbr_slice_from_text (keys[key].name)))
      return TRUE;
  return FALSE;
}

/* As in HBase, an empty attribute is an absent one. */
static HbrAttributes
overlay (HbrArena *arena, HbrSchemaScope scope, const HbrSchemaValues *values)
{
  HbrAttributes given = values->attributes;
  HbrAttribute *items = hbr_arena_new (arena, HbrAttribute, given.count + HBR_N_SCHEMA_KEYS);
  gsize count = 0;

  for (gsize i = 0; i < given.count; i++)
    if (given.items[i].value.length > 0 && !is_overridden (values, given.items[i].name))
      items[count++] = given.items[i];

  for (HbrSchemaKey key = 0; key < HBR_N_SCHEMA_KEYS; key++)
    {
      gboolean needs_default
          = keys[key].always_stored && find_attribute (given, keys[key].name).length == 0;

      if (is_in_scope (key, scope) && (values->typed[key].is_set || needs_default))
        {
          g_autofree char *text = hbr_schema_get_text (values, key);

          items[count++] = (HbrAttribute){ hbr_slice_from_text (keys[key].name),
                                           hbr_arena_copy (arena, hbr_slice_from_text (text)) };
        }
    }
  return (HbrAttributes){ items, count };
}

static gboolean
read_typed (HbrSchemaValues *values, HbrSchemaKey key, GError **error)
{
  g_autofree char *text = hbr_schema_get_text (values, key);

  return hbr_schema_set_text (values, key, hbr_slice_from_text (text), error);
}

gboolean
hbr_schema_values_flatten (HbrArena *arena, HbrSchemaScope scope, const HbrSchemaValues *values,
                           HbrAttributes *attributes, GError **error)
{
  HbrSchemaValues flat = { .attributes = overlay (arena, scope, values) };

  for (HbrSchemaKey key = 0; key < HBR_N_SCHEMA_KEYS; key++)
    if (is_in_scope (key, scope) && !read_typed (&flat, key, error))
      return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (checked_attributes); i++)
    {
      const Key *key = &checked_attributes[i].key;
      HbrSlice text = find_attribute (flat.attributes, key->name);
      gint64 value;

      if (checked_attributes[i].scope == scope && text.length > 0
          && !read_value (key, text, &value, error))
        return FALSE;
    }
  *attributes = flat.attributes;
  return TRUE;
}

HbrSchemaValues
hbr_schema_values_interpret (HbrArena *arena, HbrSchemaScope scope, HbrAttributes stored)
{
  HbrSchemaValues values = { .attributes = stored };

  values.attributes = overlay (arena, scope, &values);
  for (HbrSchemaKey key = 0; key < HBR_N_SCHEMA_KEYS; key++)
    if (is_in_scope (key, scope))
      read_typed (&values, key, NULL);
  return values;
}
