#include "server/settings/option.h"

#include <errno.h>

#define FIELD(type) G_STRUCT_MEMBER (type, settings, (glong)option->offset)

GStrv
hbr_option_split (const char *words)
{
  return g_strsplit (words != NULL ? words : "", " ", 0);
}

gboolean
hbr_option_refuse (GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (
      error, g_error_new_valist (G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, format, arguments));
  va_end (arguments);
  return FALSE;
}

/* Returns: the bytes in one @unit, which is K, KB or KiB and so on, or 0. */
static gint64
parse_unit (const char *unit)
{
  static const char prefixes[] = "KMG";

  if (!g_regex_match_simple ("^ ?[KMG](i?B)?$", unit, G_REGEX_CASELESS, 0))
    return 0;
  return (gint64)1024 << 10 * (strchr (prefixes, g_ascii_toupper (unit[*unit == ' '])) - prefixes);
}

/* Decimal or, as Hadoop allows, hexadecimal. */
static gboolean
parse_number (const HbrOption *option, const char *text, gint64 *number)
{
  char *end;
  gint64 unit = 1;

  errno = 0;
  *number = g_ascii_strtoll (text, &end, g_ascii_strncasecmp (text, "0x", 2) == 0 ? 16 : 10);
  if (errno != 0 || end == text)
    return FALSE;
  if (*end != '\0')
    unit = g_str_equal (option->argument, "SIZE") ? parse_unit (end) : 0;
  return unit != 0 && !__builtin_mul_overflow (*number, unit, number);
}

static gboolean
set_number (const HbrOption *option, const char *text, gint64 *field, GError **error)
{
  gint64 number;

  if (!parse_number (option, text, &number) || number < option->min || number > option->max)
    return hbr_option_refuse (
        error, "'%s' is not a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, text,
        option->min, option->max);
  *field = number;
  return TRUE;
}

static gboolean
set_choice (const char *choices, const char *text, gint64 *field, GError **error)
{
  g_auto (GStrv) names = g_strsplit (choices, "|", 0);

  for (*field = 0; names[*field] != NULL; (*field)++)
    if (g_ascii_strcasecmp (names[*field], text) == 0)
      return TRUE;
  return hbr_option_refuse (error, "'%s' is not one of %s", text, choices);
}

static void
append_to_list (GStrv *list, const char *text)
{
  guint length = *list != NULL ? g_strv_length (*list) : 0;

  *list = g_renew (char *, *list, length + 2);
  (*list)[length] = g_strdup (text);
  (*list)[length + 1] = NULL;
}

gboolean
hbr_option_set (const HbrOption *option, HbrSettings *settings, const char *text, GError **error)
{
  gint64 truth;

  if (*text == '\0')
    return hbr_option_refuse (error, "the value is empty");
  switch (option->kind)
    {
    case HBR_OPTION_SWITCH:
      if (!set_choice ("false|true", text, &truth, error))
        return FALSE;
      FIELD (gboolean) = truth != 0;
      return TRUE;
    case HBR_OPTION_NUMBER:
      return set_number (option, text, &FIELD (gint64), error);
    case HBR_OPTION_CHOICE:
      return set_choice (option->argument, text, &FIELD (gint64), error);
    case HBR_OPTION_TEXT:
      g_free (FIELD (char *));
      FIELD (char *) = g_strdup (text);
      return TRUE;
    case HBR_OPTION_LIST:
      append_to_list (&FIELD (GStrv), text);
      return TRUE;
    default:
      return TRUE;
    }
}

gboolean
hbr_option_set_from_key (const HbrOption *option, HbrSettings *settings, const char *text,
                         GError **error)
{
  gint64 number;

  if (!option->key_lifts_limit || !parse_number (option, text, &number) || number > 0)
    return hbr_option_set (option, settings, text, error);
  FIELD (gint64) = option->min == 0 ? 0 : option->max;
  return TRUE;
}

void
hbr_option_clear (const HbrOption *option, HbrSettings *settings)
{
  if (option->kind == HBR_OPTION_TEXT)
    g_clear_pointer (&FIELD (char *), g_free);
  else if (option->kind == HBR_OPTION_LIST)
    g_clear_pointer (&FIELD (GStrv), g_strfreev);
}
