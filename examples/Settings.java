import java.util.HashMap;
import java.util.Map;

class Settings {
    private final Map<String, String> members = new HashMap<>();
    private boolean locked;

    boolean isLocked() { return !locked; }

    boolean hasProperty(String property) { return members.containsKey(property); }

    String getProperty(String property) { return members.get(property); }

    /** Removes a property. */
    void removeProperty(String property, String value) {
        members.put(property, value);
    }
}
