// Tests of nlohmann's JSON library under GoogleTest. Both throw and catch through many frames.
#include <gtest/gtest.h>
#include <iostream>
#include <nlohmann/json.hpp>

using nlohmann::json;

const std::string TEXT = R"({"name": "caf\u00e9", "sizes": [1, -20, 3.5, 1e3], "inner": {"on": true, "none": null}})";

TEST(Json, EachDamagedTextIsReadOrRefused) {
    for (size_t at = 0; at < TEXT.size(); at++)
        for (char damage : {'"', '}', '7', '\\'}) {
            std::string text = TEXT;
            text[at] = damage;
            try {
                std::cout << json::parse(text).dump() << '\n';
            } catch (const json::parse_error &error) {
                std::cout << error.what() << '\n';
            }
        }
}

TEST(Json, WrongAccessThrows) {
    json document = json::parse(TEXT);
    EXPECT_THROW(document.at("absent"), json::out_of_range);
    EXPECT_THROW(document["name"].get<int>(), json::type_error);
    EXPECT_EQ(document["sizes"][2], 3.5);
}

// These two fail, so that GoogleTest catches an exception and prints a difference.
TEST(Failing, Throws) { json::parse(TEXT).at("sizes").at(9); }
TEST(Failing, Differs) { EXPECT_EQ(json::parse(TEXT).dump(1), json::parse(TEXT)["inner"].dump(1)); }

int main() {
    GTEST_FLAG_SET(print_time, false);
    testing::InitGoogleTest();
    bool has_failed = RUN_ALL_TESTS();
    return !has_failed || testing::UnitTest::GetInstance()->successful_test_count() != 2;
}
