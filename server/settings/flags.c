/* Start scripts written for the Java gateway put one dash or two before any name (-threadpool,
 * -port, --ro), which GOption and getopt would take for a run of letters. */
#include "server/settings/flags.h"

#include "common/suggest.h"

static const char *
skip_dashes (const char *flag)
{
  return flag + strspn (flag, "-");
}

static const HbrOption *
find_option (const char *flag)
{
  for (const HbrOption *option = hbr_options; option->help != NULL; option++)
    {
      g_auto (GStrv) spellings = hbr_option_split (option->flags);

      for (char **spelling = spellings; *spelling != NULL; spelling++)
        if (g_str_equal (skip_dashes (*spelling), skip_dashes (flag)))
          return option;
    }
  return NULL;
}

static gboolean
refuse_unknown (const char *flag, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (const HbrOption *option = hbr_options; option->help != NULL; option++)
    {
      g_auto (GStrv) spellings = hbr_option_split (option->flags);

      for (char **spelling = spellings; *spelling != NULL; spelling++)
        if (strlen (*spelling) > strlen ("-ro"))
          g_ptr_array_add (names, g_strdup (skip_dashes (*spelling)));
    }

  const char *nearest = hbr_nearest_name (skip_dashes (flag), (const char *const *)names->pdata);
  if (nearest != NULL)
    return hbr_option_refuse (error, "unknown flag %s; did you mean --%s?", flag, nearest);
  return hbr_option_refuse (error, "unknown flag %s; --help lists them", flag);
}

/* Returns: the length of the flag in --port=9090, -p9090, -Dkey=value or --port. */
static gsize
measure_flag (const char *word)
{
  if (word[1] == 'D' || (g_ascii_isalpha (word[1]) && g_ascii_isdigit (word[2])))
    return 2;
  return strcspn (word, "=");
}

/* A negative number is a value; any other word with a dash is more likely the next flag. */
static gboolean
is_value (const char *word)
{
  return word != NULL && (word[0] != '-' || g_ascii_isdigit (word[1]));
}

/* Reads the flag at *@cursor, and leaves that at the last word which it used. */
static gboolean
parse_flag (const char *const **cursor, HbrSettings *settings, GHashTable *given, GError **error)
{
  const char *word = **cursor;
  g_autofree char *flag = g_strndup (word, measure_flag (word));
  const char *value = word + strlen (flag);
  const HbrOption *option = find_option (flag);

  if (option == NULL)
    return refuse_unknown (flag, error);
  if (*value != '\0')
    value += *value == '=';
  else if (option->argument == NULL)
    value = "true";
  else if (is_value ((*cursor)[1]))
    value = *++*cursor;
  else
    return hbr_option_refuse (error, "%s needs a value: %s", flag, option->argument);

  if (!hbr_option_set (option, settings, value, error))
    {
      g_prefix_error (error, "%s: ", flag);
      return FALSE;
    }

  const char *earlier = g_hash_table_lookup (given, option);
  g_hash_table_insert (given, (gpointer)option,
                       earlier != NULL ? g_strjoin (", ", earlier, flag, NULL) : g_strdup (flag));
  return TRUE;
}

gboolean
hbr_flags_parse (const char *const *arguments, HbrSettings *settings, GHashTable *given,
                 GError **error)
{
  for (; *arguments != NULL; arguments++)
    {
      if (g_str_equal (*arguments, "start"))
        continue;
      if (**arguments != '-')
        return hbr_option_refuse (error, "unexpected argument '%s'; --help lists the flags",
                                  *arguments);
      if (!parse_flag (&arguments, settings, given, error))
        return FALSE;
    }
  return TRUE;
}
