#include "server/settings/variables.h"

#include <string.h>

#define MAX_SUBSTITUTIONS 20 /* as in Hadoop */

static const char *
look_up_environment (const char *expression)
{
  const char *dash = strchr (expression, '-');

  if (dash == NULL)
    return g_getenv (expression);

  gboolean empty_is_unset = dash > expression && dash[-1] == ':';
  g_autofree char *name = g_strndup (expression, (gsize)(dash - expression - empty_is_unset));
  const char *value = g_getenv (name);
  return value == NULL || (empty_is_unset && *value == '\0') ? dash + 1 : value;
}

/* With no JVM, -D sets keys and system properties alike, so the keys come first. */
static const char *
look_up (const char *name, GHashTable *keys)
{
  const char *value = g_str_has_prefix (name, "env.") ? look_up_environment (name + 4) : NULL;

  if (value != NULL || (value = g_hash_table_lookup (keys, name)) != NULL)
    return value;
  if (g_str_equal (name, "user.name"))
    return g_get_user_name ();
  if (g_str_equal (name, "user.home"))
    return g_get_home_dir ();
  return g_str_equal (name, "java.io.tmpdir") ? g_get_tmp_dir () : NULL;
}

/* Returns: the leftmost ${name} whose name, of @length bytes, holds no other variable. */
static const char *
find_variable (const char *text, gsize *length)
{
  for (; (text = strstr (text, "${")) != NULL; text += 2)
    {
      *length = strcspn (text + 2, "}$ ");
      if (*length > 0 && text[2 + *length] == '}')
        return text;
    }
  return NULL;
}

char *
hbr_variables_expand (const char *text, GHashTable *keys)
{
  GString *result = g_string_new (text);
  const char *start;
  gsize length;

  for (guint i = 0; i < MAX_SUBSTITUTIONS && (start = find_variable (result->str, &length)); i++)
    {
      g_autofree char *name = g_strndup (start + 2, length);
      const char *value = look_up (name, keys);
      gssize position = start - result->str;

      if (value == NULL)
        break;
      g_string_erase (result, position, (gssize)(length + strlen ("${}")));
      g_string_insert (result, position, value);
    }
  return g_string_free (result, FALSE);
}
