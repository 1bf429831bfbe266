// The parts of the C++ library that live in its headers, used as programs commonly use them, so
// that the compiler emits them. This is compiled and never run.
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <fstream>
#include <functional>
#include <future>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <queue>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

using std::string;

// Opaque to the optimiser.
template <class T> T &any();
template <class T> void keep(const T &);

struct Plain { long key; double weight; int tag; };
struct Owning { string key; std::vector<int> parts; };
struct Base { virtual ~Base(); virtual void act(); };
inline bool operator<(const Plain &a, const Plain &b) { return a.key < b.key; }
inline bool operator<(const Owning &a, const Owning &b) { return a.key < b.key; }

#define OFTEN(statement) \
    do { statement; keep(0); if (any<bool>()) { statement; } } while (any<bool>())

template <class T> void moving() {
    std::vector<T> own;
    auto &items = any<std::vector<T>>();
    OFTEN(items.push_back(std::move(any<T>())));
    OFTEN(items.emplace_back());
    OFTEN(items.resize(any<size_t>()));
    OFTEN(items.reserve(any<size_t>()));
    OFTEN(items.erase(items.begin() + any<int>()));
    OFTEN(items.insert(items.begin() + any<int>(), std::move(any<T>())));
    keep(own);
}

template <class T> void copying() {
    moving<T>();
    auto &items = any<std::vector<T>>(), &others = any<std::vector<T>[1]>()[0];
    OFTEN(items.push_back(any<T>()));
    OFTEN(items = others);
    OFTEN(keep(std::vector<T>(others)));
    OFTEN(items.insert(items.end(), others.begin(), others.end()));
    OFTEN(items.resize(any<size_t>(), any<T>()));
    OFTEN(items.assign(any<size_t>(), any<T>()));
}

template <class T> void sorting() {
    auto &items = any<std::vector<T>>();
    std::sort(items.begin(), items.end());
    std::stable_sort(items.begin(), items.end());
    std::priority_queue<T> heap(items.begin(), items.end());
    OFTEN(heap.push(any<T>()));
    OFTEN(heap.pop());
    keep(heap);
}

template <class T> void queueing() {
    std::deque<T> queue;
    OFTEN(queue.push_back(any<T>()));
    OFTEN(queue.push_front(any<T>()));
    OFTEN(queue.pop_front());
    keep(queue);
    std::list<T> list;
    OFTEN(list.push_back(any<T>()));
    OFTEN(keep(std::find(queue.begin(), queue.end(), any<T>())));
    OFTEN(keep(std::find(any<T *>(), any<T *[1]>()[0], any<T>())));
    keep(list);
}

template <class Table, class Item = typename Table::value_type> void looking_up() {
    Table table;
    keep(table);
    OFTEN(table.insert(any<Item>()));
    OFTEN(table.emplace(any<Item>()));
    OFTEN(keep(table.find(any<typename Table::key_type>())));
    OFTEN(table.erase(any<typename Table::key_type>()));
    OFTEN(table = any<Table>());
    OFTEN(table.clear());
}

template <class Table> void mapping() {
    looking_up<Table>();
    OFTEN(keep(any<Table>()[any<typename Table::key_type>()]));
    OFTEN(keep(any<Table>()[std::move(any<typename Table::key_type>())]));
    OFTEN(keep(any<Table>().at(any<typename Table::key_type>())));
}

void containers() {
    copying<char>(), copying<int>(), copying<double>(), copying<void *>(), copying<string>();
    copying<Plain>(), copying<Owning>(), copying<std::shared_ptr<Base>>();
    moving<std::vector<int>>(), moving<std::unique_ptr<Base>>(), moving<std::function<void()>>();
    moving<std::pair<string, int>>();
    OFTEN(any<std::vector<bool>>().push_back(any<bool>()));
    OFTEN(any<std::vector<bool>>().resize(any<size_t>()));
    sorting<int>(), sorting<string>(), sorting<Plain>();
    queueing<int>(), queueing<string>();
    mapping<std::map<int, int>>(), mapping<std::map<string, int>>();
    mapping<std::map<string, string>>(), mapping<std::map<void *, Owning>>();
    mapping<std::unordered_map<int, int>>(), mapping<std::unordered_map<string, string>>();
    looking_up<std::set<int>>(), looking_up<std::set<string>>();
    looking_up<std::unordered_set<void *>>(), looking_up<std::unordered_set<string>>();
}

void text() {
    OFTEN(keep(string(any<const char *>())));
    OFTEN(keep(string(any<string>())));
    OFTEN(keep(any<string>() + any<const char *>()));
    OFTEN(keep(any<const char *>() + any<string>()));
    OFTEN(keep(any<string>() + any<string>() + any<string>()));
    OFTEN(keep(any<string>().substr(any<size_t>(), any<size_t>())));
    OFTEN(keep(any<string>() == any<const char *>()));
    OFTEN(keep(std::to_string(any<int>()) + std::to_string(any<size_t>())));
    OFTEN(keep(std::to_string(any<double>())));
    OFTEN(keep(std::stoi(any<string>()) + std::stod(any<string>())));
    OFTEN(std::cout << std::setw(any<int>()) << any<string>() << any<const char *>() << std::endl);
    std::ifstream in(any<string>());
    std::ofstream out(any<string>());
    std::ostringstream written;
    std::istringstream read(any<string>());
    std::stringstream both;
    OFTEN(std::getline(in, any<string>()));
    OFTEN(read >> any<string>());
    keep(out), keep(both), keep(written), keep(written.str());
    std::smatch found;
    keep(std::regex_search(any<string>(), found, std::regex(any<string>())));
    keep(std::regex_match(any<string>(), any<std::regex>()));
}

void owning() {
    OFTEN(keep(std::make_shared<Owning>()));
    OFTEN(keep(std::shared_ptr<Base>(any<Base *>())));
    OFTEN(keep(any<std::weak_ptr<Base>>().lock()));
    OFTEN(keep(std::make_unique<Owning>()));
    OFTEN(keep(std::function<void(int)>([held = any<string>()](int) { keep(held); })));
    OFTEN(keep(std::function<int()>([held = any<int *>()] { return *held; })));
    keep(std::get<string>(any<std::variant<int, string>>()));
    keep(any<std::optional<string>>().value());
}

void threads() {
    std::thread([] { keep(1); }).join();
    std::unique_lock<std::mutex> lock(any<std::mutex>());
    any<std::condition_variable>().wait_for(lock, std::chrono::milliseconds(any<int>()));
    OFTEN(lock.unlock());
    std::this_thread::sleep_for(std::chrono::milliseconds(any<int>()));
    keep(std::async([] { return any<int>(); }).get());
    OFTEN(keep(std::uniform_int_distribution<int>(0, any<int>())(any<std::mt19937>())));
    OFTEN(keep(std::normal_distribution<double>()(any<std::mt19937>())));
}
