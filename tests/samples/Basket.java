package shop;

import java.util.*;

/** What a customer is about to buy. */
public class Basket extends Container implements Iterable<Item> {
    private final List<Item> items = new ArrayList<>();
    private String owner;

    public Basket(String owner) { this.owner = owner; }

    public String getOwner() { return owner; }

    public void setOwner(String owner) { this.owner = owner; }

    /** Adds an item; see also {@link #addItem(Item, int)}. */
    @Override
    public void addItem(Item item) {
        super.addItem(item);
        addItem(item, 1);
    }

    public void addItem(Item item, int copies) {
        if (copies < 0) throw new IllegalArgumentException("addItem: negative count");
        for (int i = 0; i < copies; i++) items.add(item);
    }

    // The café's total, before tax.
    public int totalPrice() {
        Comparator<Item> byPrice = (left, right) -> left.price - right.price;
        items.sort(byPrice);
        int sum = 0;
        for (Item item : items) sum += item.price;
        return sum;
    }

    public boolean isEmpty() { return totalPrice() == 0; }

    abstract void refresh();

    public static void main(String[] args) { new Basket("me").isEmpty(); }
}
