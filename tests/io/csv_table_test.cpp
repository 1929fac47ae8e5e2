#include "io/csv_table.hpp"

#include "support/cases.hpp"

namespace weft::io {
namespace {

TEST(CsvTable, EverySpreadsheetsSpellingGivesTheSameTable) {
  for (const char* text :
       {"time,power\n0,-1\n1.5,2.5\n",
        "\ufeffPower test;;\r\n;;\r\nTime;Other;POWER\r\n0;a;-1\r\n;;\r\n1,5;b;2,5\r\n\r\n",
        "sep=;\nt (s);Power (W)\n0;\u22121\n1,5;2,5E+00", "Time\tpower\rs\tW\r0\t-1\r1.5\t+2.5\r",
        "\"Time, s\",\"Power\n[W]\"\n\"0\",\"-1\"\n\"1,5\",\"2,5\"\n", ",time, power ,\n,1.5,2.5,\n,0,-1,\n",
        "Pr\374fstand 1, 2024\nZeit;Power\n0,000;-1,000\n1,500;2,500\n"}) {
    Scratch scratch;
    const CsvColumn table = read_csv_column(scratch.write("table.csv", text), "power");
    EXPECT_EQ(table.arguments, (std::vector{0.0, 1.5})) << text;
    EXPECT_EQ(table.values, (std::vector{-1.0, 2.5})) << text;
  }
}

TEST(CsvTable, WhatHasTwoReadingsIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"t,power\n0,0\n1,2,5\n", ":3: this row has more cells"},
      {"t;power\n0;0\n1;1.500\n", "decimals or thousands"},
      {"t,power\n0,0\n1,\"1,500\"\n", "decimals or thousands"},
      {"t;power\n0,5;1.25\n", "a point and"},
      {"t;power\n0;1.234,5\n", "is not a number"},
      {"t,power\n12:00,5\n", "is not a number"},
      {"t,power,x\n0,,1\n", "is empty"},
      {"t,Power,POWER\n0,1,2\n", "2 columns are called"},
      {",t,power\n0,0,1\n", "first column has no name"},
      {"Scan,Time (s),power\n1,0.5,1\n2,0.7,3\n", "would be the argument"},
      {"t,power\n0,1\n1,1\n1,2\n", ":4: the first column must keep"},
      {"t,powr\n0,1\n", "It has: t, powr"},
      {"0,1\n1,2\n", "a row of names"},
      {"t,power\n", "no numbers follow"},
      {"PK\3\4", "workbook"}};
  for (const auto& [text, cause] : mistakes) {
    Scratch scratch;
    std::string message;
    try {
      read_csv_column(scratch.write("table.csv", text), "power");
    } catch (const InputError& error) {
      message = error.what();
    }
    EXPECT_TRUE(cases::mentions(message, {cause})) << text;
  }
}

}  // namespace
}  // namespace weft::io
