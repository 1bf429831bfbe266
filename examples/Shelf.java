class Shelf {
    private final List<Crate> crates = new ArrayList<>();

    int totalWeight() {
        int sum = 0;
        for (int i = 0; i < __HOLE__; i++) {
            sum += crates.get(i).weight();
        }
        return sum;
    }
}
