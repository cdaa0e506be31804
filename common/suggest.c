#include "common/suggest.h"

#include <string.h>

#define MAX_WORD_LENGTH 100

static gsize
edit_distance (const char *word, gsize length, const char *name)
{
  gsize costs[MAX_WORD_LENGTH + 1];

  for (gsize i = 0; i <= length; i++)
    costs[i] = i;
  for (; *name != '\0'; name++)
    {
      gsize diagonal = costs[0]++;

      for (gsize i = 1; i <= length; i++)
        {
          gsize replaced = diagonal + (g_ascii_tolower (word[i - 1]) != g_ascii_tolower (*name));

          diagonal = costs[i];
          costs[i] = MIN (replaced, MIN (costs[i], costs[i - 1]) + 1);
        }
    }
  return costs[length];
}

const char *
hbr_nearest_name (const char *word, const char *const *names)
{
  gsize length = strlen (word);
  gsize best = MAX (2, length / 3) + 1;
  const char *nearest = NULL;

  for (; length <= MAX_WORD_LENGTH && *names != NULL; names++)
    {
      gsize name_length = strlen (*names);
      gsize at_least = MAX (length, name_length) - MIN (length, name_length);
      gsize distance = at_least < best ? edit_distance (word, length, *names) : at_least;

      if (distance < best)
        {
          best = distance;
          nearest = *names;
        }
    }
  return nearest;
}
