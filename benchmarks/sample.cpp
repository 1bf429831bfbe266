// A small program that is mostly its library: it counts the words of files.
#include <algorithm>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <unordered_set>
#include <vector>

struct Count { std::string word; unsigned times; };

static std::shared_ptr<std::vector<Count>> tally(std::istream &in) {
    std::map<std::string, unsigned> times;
    std::unordered_set<std::string> dull{"a", "the"};
    for (std::string line, word; std::getline(in, line);)
        for (std::istringstream words(line); words >> word;)
            if (!dull.count(word)) ++times[word];
    auto counts = std::make_shared<std::vector<Count>>();
    for (auto &[word, number] : times) counts->push_back({word, number});
    std::sort(counts->begin(), counts->end(), [](auto &a, auto &b) { return a.times > b.times; });
    return counts;
}

int main(int count, char **paths) try {
    for (int n = 1; n < count; ++n) {
        std::ifstream in(paths[n]);
        if (!in) throw std::runtime_error(std::string("cannot open ") + paths[n]);
        auto counts = tally(in);
        for (auto &one : *counts) std::cout << std::setw(8) << one.times << ' ' << one.word << '\n';
    }
} catch (const std::exception &error) {
    std::cerr << error.what() << std::endl;
    return 1;
}
