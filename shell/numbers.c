#include "shell/numbers.h"

#include <float.h>
#include <math.h>
#include <openssl/bn.h>
#include <stdlib.h>

/* Outside these powers of ten, a number is written with an exponent. Ruby leaves it off any large
 * number that has a fraction. */
#define RUBY_LOWEST_PLAIN (-4)
#define RUBY_HIGHEST_PLAIN 14
#define JAVA_LOWEST_PLAIN (-6)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BIGNUM, BN_free)

/* Puts a point after the digit for units, adding zeros if that is not among @digits. The first of
 * @digits stands for 10 to the @exponent. */
static void
place_point (GString *digits, gint64 exponent)
{
  for (; exponent < 0; exponent++)
    g_string_prepend_c (digits, '0');
  while ((gint64)digits->len < exponent + 2)
    g_string_append_c (digits, '0');
  g_string_insert_c (digits, exponent + 1, '.');
}

static char *
format_shortest (double number, gboolean is_float)
{
  const double size = fabs (number);
  GString *text;
  char scientific[G_ASCII_DTOSTR_BUF_SIZE];
  const char *mark;
  long exponent;

  if (!isfinite (number))
    return g_strdup (isnan (number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");

  for (int decimals = 0; decimals < DBL_DECIMAL_DIG; decimals++)
    {
      g_snprintf (scientific, sizeof scientific, "%.*e", decimals, size);
      if ((is_float ? strtof (scientific, NULL) : strtod (scientific, NULL)) == size)
        break;
    }

  mark = strchr (scientific, 'e');
  exponent = strtol (mark + 1, NULL, 10);
  text = g_string_new_len (scientific, mark - scientific);
  g_string_replace (text, ".", "", 1);
  if (exponent >= RUBY_LOWEST_PLAIN
      && (exponent <= RUBY_HIGHEST_PLAIN || exponent + 1 < (long)text->len))
    place_point (text, exponent);
  else
    {
      place_point (text, 0);
      g_string_append (text, mark);
    }
  return g_string_free (g_string_prepend (text, signbit (number) ? "-" : ""), FALSE);
}

char *
hbr_format_double (double number)
{
  return format_shortest (number, FALSE);
}

char *
hbr_format_float (float number)
{
  return format_shortest (number, TRUE);
}

static GString *
magnitude_digits (HbrSlice twos_complement, gboolean negative)
{
  g_autoptr (BIGNUM) number = BN_bin2bn (twos_complement.data, (int)twos_complement.length, NULL);
  g_autoptr (BIGNUM) modulus = BN_new ();
  GString *digits;
  char *decimal;

  if (negative)
    {
      BN_set_bit (modulus, (int)twos_complement.length * 8);
      BN_sub (number, modulus, number);
    }
  decimal = BN_bn2dec (number);
  digits = g_string_new (decimal);
  OPENSSL_free (decimal);
  return digits;
}

char *
hbr_format_big_decimal (HbrSlice unscaled, gint32 scale)
{
  const gboolean negative = unscaled.data[0] >= 0x80;
  GString *text = magnitude_digits (unscaled, negative);
  const gint64 exponent = (gint64)text->len - 1 - scale;

  if (scale < 0 || exponent < JAVA_LOWEST_PLAIN)
    {
      if (text->len > 1)
        place_point (text, 0);
      g_string_append_printf (text, "E%+" G_GINT64_FORMAT, exponent);
    }
  else if (scale > 0)
    place_point (text, exponent);
  return g_string_free (g_string_prepend (text, negative ? "-" : ""), FALSE);
}
