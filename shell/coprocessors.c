#include "shell/coprocessors.h"

#define KEY_PREFIX "coprocessor$"
#define USER_PRIORITY (G_MAXINT32 / 2)

/* Returns: the N of "coprocessor$N", or -1 for any other @key. */
static gint64
get_number (const GByteArray *key)
{
  g_autofree char *text = hbr_bytes_printable (key);
  gint64 number;

  if (g_ascii_strncasecmp (text, KEY_PREFIX, strlen (KEY_PREFIX)) != 0
      || !g_ascii_string_to_signed (text + strlen (KEY_PREFIX), 10, 0, G_MAXINT32, &number, NULL))
    return -1;
  return number;
}

/* Returns: (nullable): the class that @specification names, if it is well formed. */
static char *
get_class (const char *specification)
{
  g_auto (GStrv) parts = g_strsplit (specification, "|", 4);

  if (g_strv_length (parts) < 3 || *g_strstrip (parts[1]) == '\0')
    return NULL;
  if (*g_strstrip (parts[2]) != '\0'
      && !g_ascii_string_to_signed (parts[2], 10, 0, G_MAXINT32, NULL, NULL))
    return NULL;
  return g_strdup (parts[1]);
}

static gboolean
is_of_class (gpointer key, gpointer value, gpointer class_name)
{
  g_autofree char *specification = hbr_slice_to_text (hbr_slice_from_array (value));
  g_autofree char *own_class = get_class (specification);

  return get_number (key) >= 0 && g_strcmp0 (own_class, class_name) == 0;
}

static char *
join_parts (const HbrValue *hash, GError **error)
{
  const HbrValue *properties = hbr_value_find (hash, "PROPERTIES");
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "%s|%s|%" G_GINT64_FORMAT "|", hbr_value_find_text (hash, "JAR_PATH", ""),
                   hbr_value_find_text (hash, "CLASSNAME", ""),
                   hbr_value_find_number (hash, "PRIORITY", USER_PRIORITY));
  for (guint i = 0; properties != NULL && i < properties->items->len; i++)
    {
      const HbrValue *property = hbr_value_at (properties, i);

      if (strpbrk (property->key, "=,") != NULL || strchr (property->text->str, ',') != NULL)
        {
          hbr_fail (error, "a coprocessor's property cannot hold a comma, or = in its name");
          return NULL;
        }
      g_string_append_printf (text, "%s%s=%s", i > 0 ? "," : "", property->key,
                              property->text->str);
    }
  return g_strdup (text->str);
}

static gint64
highest_number (GHashTable *attributes)
{
  GHashTableIter entries;
  gint64 highest = 0;
  gpointer key;

  for (g_hash_table_iter_init (&entries, attributes);
       g_hash_table_iter_next (&entries, &key, NULL);)
    highest = MAX (highest, get_number (key));
  return highest;
}

gboolean
hbr_coprocessor_add (Thrift2TTableDescriptor *table, const HbrValue *coprocessor, GError **error)
{
  g_autofree char *specification = coprocessor->kind == HBR_VALUE_HASH
                                       ? join_parts (coprocessor, error)
                                       : g_strdup (coprocessor->text->str);
  g_autofree char *class_name = NULL;
  g_autofree char *key = NULL;

  if (specification == NULL)
    return FALSE;
  class_name = get_class (specification);
  if (class_name == NULL)
    return hbr_fail (
        error, "a coprocessor is 'jar|class|priority|key=value,...', where only the class and "
               "two bars are needed; or a hash with a CLASSNAME");
  if (g_hash_table_find (table->attributes, is_of_class, class_name) != NULL)
    return hbr_fail (error, "the table has the coprocessor %s already", class_name);

  key = g_strdup_printf (KEY_PREFIX "%" G_GINT64_FORMAT, highest_number (table->attributes) + 1);
  g_hash_table_insert (table->attributes, hbr_text_to_bytes (key),
                       hbr_text_to_bytes (g_strstrip (specification)));
  return TRUE;
}

gboolean
hbr_coprocessor_remove (Thrift2TTableDescriptor *table, const HbrValue *class_name, GError **error)
{
  return g_hash_table_foreach_remove (table->attributes, is_of_class, class_name->text->str) > 0
         || hbr_fail (error, "the table has no coprocessor %s", class_name->text->str);
}
