/* Every argument and option that a command can take, with its type. */
#pragma once

#include "shell/types.h"

/* Where a parameter may be given. */
typedef enum
{
  HBR_POSITIONAL = 1 << 0,
  HBR_GET_OPTIONS = 1 << 1,
  HBR_SCAN_OPTIONS = 1 << 2,
  HBR_COUNT_OPTIONS = 1 << 3,
  HBR_WRITE_OPTIONS = 1 << 4,
  HBR_DELETE_OPTIONS = 1 << 5,
  HBR_PREFIX_DELETE_OPTIONS = 1 << 6,
  HBR_CREATE_OPTIONS = 1 << 7,
  HBR_SPLIT_OPTIONS = 1 << 8,
  HBR_ALTER_OPTIONS = 1 << 9,
  HBR_FAMILY_SETTINGS = 1 << 10, /* named as HBase stores them */
  HBR_TABLE_SETTINGS = 1 << 11,  /* likewise */
  HBR_COPROCESSOR_FIELDS = 1 << 12,
  HBR_REGION_OPTIONS = 1 << 13,
  HBR_SNAPSHOT_OPTIONS = 1 << 14,
  HBR_CLONE_OPTIONS = 1 << 15,
  HBR_ANY_PROPERTIES = 1 << 16,
} HbrParameterGroup;

#define HBR_SCHEMA_OPTIONS (HBR_CREATE_OPTIONS | HBR_ALTER_OPTIONS)

typedef struct
{
  const char *name;
  guint groups;
  HbrType type;
} HbrParameter;

/* Returns: (transfer none) (nullable): the parameter of this @name, in any case, in one of @groups.
 */
const HbrParameter *hbr_parameter_find (const char *name, guint groups);

/* Whether there is a parameter of exactly this @name in one of @groups. */
gboolean hbr_parameter_is_in (const char *name, guint groups);

/* Returns: (transfer container): the names of the options in @groups. */
GPtrArray *hbr_parameter_names (guint groups);
