/* Properties of the shell's input, on random data from a fixed seed. */

#include "shell/binding.h"
#include "shell/syntax.h"
#include "shell/units.h"

#define SEED 20240501
#define ROUNDS 5000

static void
test_shown_bytes_can_be_typed_back (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);

  for (int round = 0; round < ROUNDS; round++)
    {
      guint8 bytes[12];
      HbrSlice original = hbr_slice (bytes, (gsize)g_rand_int_range (random, 0, sizeof bytes));
      g_autofree char *shown = NULL;
      g_autoptr (GString) source = NULL;
      g_autoptr (GPtrArray) statements = NULL;
      const HbrStatement *statement;
      guint line;

      for (gsize i = 0; i < original.length; i++)
        bytes[i] = (guint8)g_rand_int (random);
      shown = hbr_slice_escape (original);
      source = g_string_new (shown);
      g_string_replace (source, "\"", "\\\"", 0);
      g_string_replace (source, "#", "\\#", 0);
      g_string_append (g_string_prepend (source, "get \""), "\"");

      statements = hbr_parse (source->str, source->len, &line, NULL);
      statement = g_ptr_array_index (statements, 0);
      g_assert_true (
          hbr_slice_equal (hbr_value_slice (hbr_value_at (statement->arguments, 0)), original));
    }
}

static void
test_shown_times_can_be_typed_back (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);

  for (int round = 0; round < ROUNDS; round++)
    {
      gint64 bits = (gint64)g_rand_int (random) << 31 | g_rand_int (random);
      gint64 timestamp = bits >> g_rand_int_range (random, 0, 63);
      gint64 seconds = timestamp & G_MAXINT32;
      g_autofree char *time = hbr_format_timestamp (timestamp);
      g_autofree char *span = hbr_format_seconds (seconds);
      gint64 parsed;

      g_assert_true (hbr_parse_timestamp (time, &parsed));
      g_assert_cmpint (parsed, ==, timestamp);
      g_assert_true (hbr_parse_seconds (span, &parsed));
      g_assert_cmpint (parsed, ==, seconds);
    }
}

/* Any jumble is accepted or refused with a message; the sanitizers watch for the rest. */
static void
test_jumbles_are_accepted_or_explained (void)
{
  static const char *const pieces[] = {
    "'",           "\"",         "‘",
    "”",           "é",          "\\",
    "\\x",         "\\u",        "{",
    "}",           "[",          "]",
    "(",           ")",          ",",
    ", ",          ";",          "#",
    "\n",          "\r",         " ",
    "=>",          "1",          "-",
    "'t'",         "'t', ",      "true",
    "hbase>",      "TTL => ",    "TIMERANGE => ",
    "COLUMNS => ", "FILTER => ", "METADATA => ",
    "[1, 2]",      "{'a' => 1}",
  };
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);
  guint accepted = 0;

  for (int round = 0; round < 10 * ROUNDS; round++)
    {
      g_autoptr (GString) source = g_string_new ("get ");
      g_autoptr (GPtrArray) statements = NULL;
      g_autoptr (GError) error = NULL;
      gboolean valid;
      guint line;

      for (int count = g_rand_int_range (random, 1, 7); count > 0; count--)
        g_string_append (source, pieces[g_rand_int_range (random, 0, G_N_ELEMENTS (pieces))]);

      statements = hbr_parse (source->str, source->len, &line, &error);
      valid = statements != NULL
              && hbr_bind (((HbrStatement *)statements->pdata[0])->arguments, "[COLUMNS...]",
                           HBR_SCAN_OPTIONS | HBR_CREATE_OPTIONS | HBR_FAMILY_SETTINGS, &error);
      g_assert_true (valid == (error == NULL));
      accepted += valid ? 1 : 0;
    }
  g_assert_cmpuint (accepted, >, ROUNDS / 10);
}

int
main (int argc, char **argv)
{
  g_setenv ("TZ", "<+0545>-5:45", TRUE);
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/shell/bytes", test_shown_bytes_can_be_typed_back);
  g_test_add_func ("/shell/times", test_shown_times_can_be_typed_back);
  g_test_add_func ("/shell/jumbles", test_jumbles_are_accepted_or_explained);
  return g_test_run ();
}
