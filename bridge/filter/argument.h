/* The arguments of filters. What is read lives in the arena, and borrows from the source. */
#pragma once

#include "bridge/filter/token.h"

#include <base.pb-c.h>

#define HBR_FILTER_PACKAGE "org.apache.hadoop.hbase.filter."

/* The letters in which signatures are written. */
typedef enum
{
  HBR_ARGUMENT_STRING = 's',
  HBR_ARGUMENT_BOOLEAN = 'b',
  HBR_ARGUMENT_INT = 'i',
  HBR_ARGUMENT_LONG = 'l',
  HBR_ARGUMENT_CHANCE = 'p',
  HBR_ARGUMENT_OPERATOR = 'o',
  HBR_ARGUMENT_COMPARATOR = 'c', /* always follows an operator */
} HbrArgumentType;

typedef struct
{
  HbrToken token;
  union
  {
    HbrSlice string;
    gboolean boolean;
    gint64 number;
    float chance;
    Pb__CompareType operator_;
    struct
    {
      Pb__Comparator *comparator;
      gboolean is_ordered; /* rather than just matching or not */
    };
  };
} HbrArgument;

/* Fills @argument from its token. */
gboolean hbr_argument_read (HbrArgument *argument, HbrArgumentType type, HbrArena *arena,
                            GError **error);

/* Says that @argument is not what was @expected. Returns: NULL. */
gconstpointer hbr_argument_refuse (const HbrArgument *argument, const char *expected,
                                   GError **error);
