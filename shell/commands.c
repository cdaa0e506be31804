#include "shell/commands.h"

#include <stdio.h>

#include "shell/parameters.h"

#define SCHEMA (HBR_FAMILY_SETTINGS | HBR_TABLE_SETTINGS)

static HbrHandler run_help;

static const HbrCommand commands[] = {
  { "put", "TABLE ROW COLUMN VALUE [TIMESTAMP]", 0, hbr_run_put, "Write a cell",
    "put 't', 'row1', 'cf:a', 'value'\n"
    "put 't', \"\\x00\\xFF\", 'cf:a', 'value', 1700000000000" },
  { "get", "TABLE ROW [COLUMNS...]", HBR_GET_OPTIONS, hbr_run_get, "Read a row",
    "get 't', 'row1'\n"
    "get 't', 'row1', {COLUMN => 'cf:a', VERSIONS => 3}" },
  { "scan", "TABLE", HBR_SCAN_OPTIONS, hbr_run_scan, "Read rows in key order",
    "scan 't', {STARTROW => 'row1', STOPROW => 'row5', COLUMNS => ['cf:a', 'cf:b']}\n"
    "scan 't', {ROWPREFIXFILTER => 'row', REVERSED => true, LIMIT => 10}\n"
    "scan 't', FILTER => \"ValueFilter(=, 'substring:val')\"" },
  { "count", "TABLE [INTERVAL]", HBR_COUNT_OPTIONS, hbr_run_count,
    "Count rows, reporting every INTERVAL of them", "count 't', INTERVAL => 100000" },
  { "incr", "TABLE ROW COLUMN [AMOUNT]", 0, hbr_run_incr, "Add to a counter",
    "incr 't', 'row1', 'cf:hits', 10" },
  { "get_counter", "TABLE ROW COLUMN", 0, hbr_run_get_counter, "Read a counter",
    "get_counter 't', 'row1', 'cf:hits'" },
  { "append", "TABLE ROW COLUMN VALUE", 0, hbr_run_append, "Add bytes to the end of a value",
    "append 't', 'row1', 'cf:a', ' and more'" },
  { "delete", "TABLE ROW COLUMN [TIMESTAMP]", 0, hbr_run_delete,
    "Delete one version: the newest, or the one at TIMESTAMP", "delete 't', 'row1', 'cf:a'" },
  { "deleteall", "TABLE ROW [COLUMN] [TIMESTAMP]", 0, hbr_run_deleteall,
    "Delete a row, family or column, up to TIMESTAMP",
    "deleteall 't', 'row1', 'cf:a'\n"
    "deleteall 't', 'row1', '', 1700000000000" },

  { "list", "[REGEX]", 0, hbr_run_list, "List tables", "list 'ns:.*'" },
  { "create", "TABLE [FAMILY...]", SCHEMA | HBR_CREATE_OPTIONS, hbr_run_create, "Create a table",
    "create 't', 'cf'\n"
    "create 'u', {NAME => 'cf', VERSIONS => 3, TTL => '30 DAYS'}, SPLITS => ['g', 'p']" },
  { "alter", "TABLE [FAMILY...]", SCHEMA | HBR_ALTER_OPTIONS, hbr_run_alter,
    "Add, change or delete families, or change a table's settings",
    "alter 't', {NAME => 'cf', VERSIONS => 5}, 'extra'\n"
    "alter 't', NAME => 'extra', METHOD => 'delete'\n"
    "alter 't', MAX_FILESIZE => '20 GB'" },
  { "describe", "TABLE", 0, hbr_run_describe, "Show a table's families and settings", NULL },
  { "desc", "TABLE", 0, hbr_run_describe, "Short for describe", NULL },
  { "exists", "TABLE", 0, hbr_run_exists, "Say whether a table exists", NULL },
  { "is_enabled", "TABLE", 0, hbr_run_is_enabled, "Say whether a table is enabled", NULL },
  { "is_disabled", "TABLE", 0, hbr_run_is_disabled, "Say whether a table is disabled", NULL },
  { "enable", "TABLE", 0, hbr_run_enable, "Bring a table back into service", NULL },
  { "disable", "TABLE", 0, hbr_run_disable, "Take a table out of service", NULL },
  { "drop", "TABLE", 0, hbr_run_drop, "Delete a disabled table", NULL },
  { "truncate", "TABLE", 0, hbr_run_truncate, "Empty a table, leaving it one region", NULL },
  { "truncate_preserve", "TABLE", 0, hbr_run_truncate_preserve,
    "Empty a table, keeping its regions", NULL },

  { "list_namespace", "[REGEX]", 0, hbr_run_list_namespace, "List namespaces", NULL },
  { "list_namespace_tables", "NAMESPACE", 0, hbr_run_list_namespace_tables,
    "List a namespace's tables", NULL },
  { "create_namespace", "NAMESPACE", HBR_ANY_PROPERTIES, hbr_run_create_namespace,
    "Create a namespace", "create_namespace 'ns', {'team' => 'search'}" },
  { "alter_namespace", "NAMESPACE", HBR_ANY_PROPERTIES, hbr_run_alter_namespace,
    "Set or unset a namespace's properties",
    "alter_namespace 'ns', {METHOD => 'set', 'team' => 'ads'}\n"
    "alter_namespace 'ns', {METHOD => 'unset', NAME => 'team'}" },
  { "describe_namespace", "NAMESPACE", 0, hbr_run_describe_namespace,
    "Show a namespace's properties", NULL },
  { "drop_namespace", "NAMESPACE", 0, hbr_run_drop_namespace, "Delete an empty namespace", NULL },

  { "help", "[COMMAND]", 0, run_help, "List the commands, or explain one", "help 'scan'" },
  { "exit", "", 0, NULL, "Leave the shell", NULL },
  { "quit", "", 0, NULL, "The same as exit", NULL },
};

GPtrArray *
hbr_command_names (void)
{
  GPtrArray *names = g_ptr_array_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    g_ptr_array_add (names, (gpointer)commands[i].name);
  return names;
}

const HbrCommand *
hbr_command_find (const char *name, GError **error)
{
  g_autoptr (GPtrArray) names = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_ascii_strcasecmp (commands[i].name, name) == 0)
      return &commands[i];

  names = hbr_command_names ();
  hbr_fail_unknown (error, "command", name, names);
  return NULL;
}

char *
hbr_command_usage (const HbrCommand *command)
{
  GString *usage = g_string_new (command->signature);

  if (command->options != 0)
    g_string_append (usage, " [{OPTIONS}]");
  g_string_replace (usage, " ", ", ", 0);
  g_string_replace (usage, ", [", " [, ", 0);
  g_string_prepend (g_string_prepend_c (usage, ' '), command->name);
  return g_strchomp (g_string_free (usage, FALSE));
}

static void
explain (const HbrCommand *command)
{
  g_autofree char *usage = hbr_command_usage (command);
  g_autoptr (GString) options = g_string_new (NULL);
  g_autoptr (GString) examples = g_string_new (command->examples);

  printf ("%s\n  %s.\n", usage, command->summary);
  hbr_describe_parameters (options, command->options);
  if (options->len > 0)
    printf ("\nOptions:\n%s", options->str);
  g_string_replace (examples, "\n", "\n  ", 0);
  if (examples->len > 0)
    printf ("\nExamples:\n  %s\n", examples->str);
}

static gboolean
run_help (const HbrRequest *request, GError **error)
{
  const char *name = hbr_value_find_text (request->arguments, "COMMAND", NULL);
  const HbrCommand *command = name != NULL ? hbr_command_find (name, error) : NULL;

  if (name != NULL)
    {
      if (command != NULL)
        explain (command);
      return command != NULL;
    }

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    printf ("  %-23s%s\n", commands[i].name, commands[i].summary);
  puts ("\nQuote names and separate arguments with commas. In double quotes, \\xNN is a byte.\n"
        "For a command's arguments and examples, type help 'scan'.");
  return TRUE;
}
