// Needs no header, so that it builds for any platform.
extern "C" int puts(const char *), printf(const char *, ...);
#define KEEP __attribute__((noinline))

namespace shapes {
struct Shape {
    KEEP Shape() { puts("a shape is made"); }
    KEEP virtual ~Shape() { puts("a shape is gone"); }
    virtual int area() const { return printf("nothing to measure %d\n", 1); }
    virtual int corners() const { return printf("it has no corners %d\n", 2); }
};
struct Printable {
    virtual void print() { printf("anything %d\n", 3); }
};
}  // namespace shapes

struct Circle : shapes::Shape {
    int radius;
    KEEP Circle(int r) : radius(r) { puts("round"); }
    int area() const override { return 3 * radius * radius; }
};

template <class T> struct Box : shapes::Shape, shapes::Printable {
    T side;
    KEEP Box(T s) : side(s) { puts("square"); }
    int corners() const override { return side ? 8 : 0; }
    void print() override { printf("a box of %d\n", int(side)); }
};

KEEP int measure(shapes::Shape *shape) {
    int found = shape->area() + shape->corners();
    delete shape;
    return found;
}

int main(int count, char **) { return measure(new Circle(count)) + measure(new Box<long>(count)); }
