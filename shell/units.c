#include "shell/units.h"

#define FOREVER G_MAXINT32

typedef struct
{
  const char *name;
  gint64 size;
} Unit;

static const Unit time_units[]
    = { { "DAY", 86400 }, { "HOUR", 3600 }, { "MINUTE", 60 }, { "SECOND", 1 }, { NULL, 0 } };
static const Unit size_units[] = { { "TB", 1LL << 40 }, { "GB", 1 << 30 }, { "MB", 1 << 20 },
                                   { "KB", 1 << 10 },   { "B", 1 },        { NULL, 0 } };

/* Ignores a remark in brackets, as in "86400 SECONDS (1 DAY)". */
static gboolean
parse_quantity (const char *text, const Unit *units, gint64 *quantity)
{
  g_auto (GStrv) parts = g_regex_split_simple ("^(\\d+) *(?:([A-Z]+?)S?)? *(?:\\(.*\\))?$", text,
                                               G_REGEX_CASELESS, 0);
  guint count = g_strv_length (parts);
  gint64 size = count == 3 ? 1 : 0;

  for (; count == 4 && units->name != NULL; units++)
    if (g_ascii_strcasecmp (parts[2], units->name) == 0)
      size = units->size;
  if (size == 0 || !g_ascii_string_to_signed (parts[1], 10, 0, G_MAXINT64 / size, quantity, NULL))
    return FALSE;

  *quantity *= size;
  return TRUE;
}

gboolean
hbr_parse_seconds (const char *text, gint64 *seconds)
{
  *seconds = FOREVER;
  return g_ascii_strcasecmp (text, "FOREVER") == 0 || parse_quantity (text, time_units, seconds);
}

gboolean
hbr_parse_size (const char *text, gint64 *bytes)
{
  return parse_quantity (text, size_units, bytes);
}

static GTimeZone *
local_zone (void)
{
  static GTimeZone *zone;

  if (zone == NULL)
    zone = g_time_zone_new_local ();
  return zone;
}

gboolean
hbr_parse_timestamp (const char *text, gint64 *milliseconds)
{
  g_autoptr (GDateTime) time = NULL;

  if (g_ascii_string_to_signed (text, 10, 0, G_MAXINT64, milliseconds, NULL))
    return TRUE;

  time = g_date_time_new_from_iso8601 (text, local_zone ());
  if (time == NULL)
    return FALSE;
  /* GLib keeps seconds as a double, so .250 can come out a microsecond short. */
  *milliseconds
      = g_date_time_to_unix (time) * 1000 + (g_date_time_get_microsecond (time) + 500) / 1000;
  return TRUE;
}

char *
hbr_format_timestamp (gint64 milliseconds)
{
  g_autoptr (GDateTime) utc = g_date_time_new_from_unix_utc (milliseconds / 1000);
  g_autoptr (GDateTime) local = utc != NULL ? g_date_time_to_timezone (utc, local_zone ()) : NULL;
  g_autofree char *seconds = NULL;

  /* Past the year 9999 it is no date: probably microseconds, or a version number. */
  if (local == NULL || milliseconds < 0)
    return g_strdup_printf ("%" G_GINT64_FORMAT, milliseconds);

  seconds = g_date_time_format (local, "%Y-%m-%dT%H:%M:%S");
  return g_strdup_printf ("%s.%03d", seconds, (int)(milliseconds % 1000));
}

static void
append_amount (GString *text, gint64 amount, const char *unit)
{
  g_string_append_printf (text, "%" G_GINT64_FORMAT " %s%s", amount, unit, amount == 1 ? "" : "S");
}

char *
hbr_format_seconds (gint64 seconds)
{
  GString *text;
  const char *separator = " (";

  if (seconds == FOREVER)
    return g_strdup ("FOREVER");

  text = g_string_new (NULL);
  append_amount (text, seconds, "SECOND");
  if (seconds < 60)
    return g_string_free (text, FALSE);

  for (const Unit *unit = time_units; unit->name != NULL; seconds %= unit->size, unit++)
    if (seconds >= unit->size)
      {
        append_amount (g_string_append (text, separator), seconds / unit->size, unit->name);
        separator = " ";
      }
  return g_string_free (g_string_append_c (text, ')'), FALSE);
}
