/* Decimal numbers as the HBase shell writes them, which is Ruby's way and, for BigDecimal, Java's.
 */
#pragma once

#include "common/slice.h"

/* These return the fewest digits that read back as @number: "1.5", "100.0", "1.0e+16" or "NaN". */
char *hbr_format_double (double number);
char *hbr_format_float (float number);

/* Returns: @unscaled, which is in two's complement and not empty, divided by 10 to the @scale. */
char *hbr_format_big_decimal (HbrSlice unscaled, gint32 scale);
